package fleet

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatCouldNotBeReadIsTriedAgain(t *testing.T) {
	folder := dataFolder{t.TempDir()}
	if err := os.MkdirAll(filepath.Join(folder.dir, "web1", dataFile), 0o700); err != nil {
		t.Fatal(err)
	}
	var got entry
	if err := folder.load(t.Context(), []string{"web1"}, func(e entry) { got = e }); err != nil {
		t.Fatal(err)
	}
	if got.err == nil || !folder.changed("web1", got.version) {
		t.Errorf("after the error %v, the file is taken as read", got.err)
	}
}
