package extension

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestInstallWritesEachFileOnce(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new", "root")
	for _, want := range []Action{Created, Unchanged} {
		for _, change := range must(Install(root, false)) {
			if change.Action != want {
				t.Errorf("%s was %s, want %s", change.Path, change.Action, want)
			}
		}
	}
	for _, name := range []string{
		"_fileserver/saltgate.py", "_fileserver/_saltgate_etags.py", "_modules/cp.py", "_modules/_saltgate_etags.py",
		"_runners/saltgate.py", "_runners/_saltgate_etags.py", "_renderers/saltgate.py",
	} {
		if mode := must(os.Stat(filepath.Join(root, name))).Mode(); mode != 0o644 {
			t.Errorf("%s has mode %s", name, mode)
		}
	}
	if all := must(filepath.Glob(filepath.Join(root, "*", "*"))); len(all) != len(must(files())) {
		t.Errorf("the root holds more than the extension: %v", all)
	}
}

func TestInstallReplacesOnlyItsOwnFiles(t *testing.T) {
	older := stamp([]byte("def older():\n    pass\n"))
	for name, c := range map[string]struct {
		present []byte
		ours    bool
	}{
		"an older release":       {older, true},
		"checked out with CRLF":  {bytes.ReplaceAll(older, []byte("\n"), []byte("\r\n")), true},
		"saved with a BOM":       {append([]byte("\ufeff"), older...), true},
		"saved without last end": {bytes.TrimSuffix(older, []byte("\n")), true},
		"edited":                 {bytes.Replace(older, []byte("pass"), []byte("return 1"), 1), false},
		"somebody's own":         {[]byte("def mine():\n    pass\n"), false},
		"empty":                  {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			path := filepath.Join(root, "_modules", "cp.py")
			write(t, path, c.present)

			_, err := Install(root, false)
			if !c.ours {
				if !errors.Is(err, ErrConflict) || !strings.Contains(err.Error(), path) {
					t.Fatalf("got %v, want a conflict that names the file", err)
				}
				if all := must(filepath.Glob(filepath.Join(root, "*", "*"))); len(all) != 1 {
					t.Errorf("a refused install wrote %v", all)
				}
				_, err = Install(root, true)
				if kept := must(os.ReadFile(path + ".orig")); !bytes.Equal(kept, c.present) {
					t.Errorf("the kept copy is %q", kept)
				}
			}
			if err != nil || !bytes.Contains(must(os.ReadFile(path)), []byte("def list_master")) {
				t.Errorf("the file was not installed: %v", err)
			}
		})
	}
}

func TestForceNeverOverwritesAKeptCopy(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "_modules", "cp.py")
	write(t, path, []byte("second"))
	write(t, path+".orig", []byte("first"))
	if _, err := Install(root, true); err == nil {
		t.Error("the install succeeded")
	}
	if string(must(os.ReadFile(path))) != "second" || string(must(os.ReadFile(path+".orig"))) != "first" {
		t.Error("somebody's file was lost")
	}
}
