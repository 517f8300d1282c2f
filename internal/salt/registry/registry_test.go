package registry_test

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/internal/salt/registry"
)

// testdata holds the files of a Salt 3008.7 master with 16 slots, after a minion had registered these.
var recorded = []registry.Entry{
	{ID: "dummy-0000001", Type: "dummy", Minion: "web1"},
	{ID: "dummy-0000002", Type: "dummy", Minion: "web1"},
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func copyOfRecording(t *testing.T) registry.Files {
	files := registry.Files{CacheDir: t.TempDir(), SlotSize: registry.DefaultSlotSize}
	check(t, os.CopyFS(files.CacheDir, os.DirFS("testdata")))
	return files
}

func content(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func expect(t *testing.T, files registry.Files, want []registry.Entry, wantDamaged int) {
	t.Helper()
	got, damaged, err := files.Read()
	if err != nil || !slices.Equal(got, want) || damaged != wantDamaged {
		t.Errorf("got %v with %d damaged (%v), want %v with %d", got, damaged, err, want, wantDamaged)
	}
}

func TestSaltsRegistryIsReadWithOrWithoutItsRoster(t *testing.T) {
	files := copyOfRecording(t)
	expect(t, files, recorded, 0)
	check(t, os.WriteFile(files.Roster(), append([]byte{0xff, 0xff, 0xff, 0xff}, content(t, files.Roster())[4:]...), 0o600))
	expect(t, files, recorded, 0)
	check(t, os.Remove(files.Roster()))
	expect(t, files, recorded, 0)
}

func TestADamagedRecordHidesNoOther(t *testing.T) {
	files := copyOfRecording(t)
	heap := files.Index() + ".heap"
	check(t, os.WriteFile(heap, bytes.Replace(content(t, heap), []byte("web1"), []byte("web2"), 1), 0o600))
	expect(t, files, recorded[1:], 1)
}

func TestOnlyAMissingIndexIsAnEmptyRegistry(t *testing.T) {
	files := copyOfRecording(t)
	check(t, os.Remove(files.Index()+".heap"))
	if _, _, err := files.Read(); err == nil {
		t.Error("a missing heap is no error")
	}
	check(t, os.WriteFile(files.Index(), []byte("another format"), 0o600))
	if _, _, err := files.Read(); err == nil {
		t.Error("another format is no error")
	}
	check(t, os.Remove(files.Index()))
	expect(t, files, nil, 0)
}

func TestWriteUsesTheSlotsAndRecordsThatSaltDoes(t *testing.T) {
	salts, ours := copyOfRecording(t), registry.Files{CacheDir: t.TempDir(), SlotSize: registry.DefaultSlotSize}
	check(t, ours.Write(recorded, 16))
	expect(t, ours, recorded, 0)
	for _, suffix := range []string{".heap", ".roster"} {
		got, want := content(t, ours.Index()+suffix), content(t, salts.Index()+suffix)
		if !bytes.Equal(got, want) {
			t.Errorf("%s is %q, want %q", suffix, got, want)
		}
	}
}
