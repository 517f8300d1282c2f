package disk

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/value"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRoots(t *testing.T, files filestest.Tree) (roots *Roots, dir string) {
	t.Helper()
	dir = t.TempDir()
	check(t, files.Write(dir))
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	check(t, err)
	cache, err := hashes.Open(t.Context(), db)
	check(t, err)
	d := New(cache, slog.New(slog.DiscardHandler))
	t.Cleanup(func() {
		check(t, d.Close())
		check(t, db.Close())
	})
	return d.Roots(value.NewMap("file_roots", value.NewMap("base", []any{dir}), "fileserver_followsymlinks", true)), dir
}

func TestWithoutWatchesEveryListingIsCurrent(t *testing.T) {
	roots, dir := newRoots(t, filestest.Texts("d/f", "old"))
	check(t, roots.disk.watcher.system.Close()) // Adding a watch now fails, as it does when they have run out.
	first, err := roots.Layers(t.Context(), "base")
	check(t, err)
	again, err := roots.Layers(t.Context(), "base")
	check(t, err)
	if again[0] != first[0] {
		t.Error("an unchanged root was described again")
	}
	check(t, filestest.Texts("d/f", "new").Write(dir))
	changed, err := roots.Layers(t.Context(), "base")
	check(t, err)
	before, _ := first[0].File("d/f")
	if after, _ := changed[0].File("d/f"); after.ETag == "" || after.ETag == before.ETag {
		t.Errorf("the ETag went from %q to %q", before.ETag, after.ETag)
	}
}

func TestWatchesEndWithTheirDirectories(t *testing.T) {
	outside := t.TempDir()
	roots, dir := newRoots(t, filestest.Tree{"link": {Link: outside}})
	count := func() int {
		roots.disk.Verify(t.Context())
		_, err := roots.Layers(t.Context(), "base")
		check(t, err)
		roots.disk.Verify(t.Context())
		return len(roots.disk.watcher.system.WatchList())
	}
	before := count()
	check(t, os.Remove(filepath.Join(dir, "link")))
	if after := count(); before != 2 || after != 1 {
		t.Errorf("the watches went from %d to %d, want from 2 to 1", before, after)
	}
}

func TestRunningOutOfDescriptorsIsAnErrorAndNoEmptyListing(t *testing.T) {
	roots, _ := newRoots(t, filestest.Texts("d/f", "text"))
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}))
	_, listErr := roots.Layers(t.Context(), "base")
	_, findErr := roots.Find(t.Context(), tree.Request{Env: "base", Path: "d/f"})
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
	if !errors.Is(listErr, api.Unavailable) || !errors.Is(findErr, api.Unavailable) {
		t.Errorf("a listing gave %v, and a file %v", listErr, findErr)
	}
	layers, err := roots.Layers(t.Context(), "base")
	check(t, err)
	if file, _ := layers[0].File("d/f"); file.State != tree.Served {
		t.Errorf("afterwards got %+v", file)
	}
}

func TestAFileWhoseDirectoryWasAwayForAMomentIsServedAgain(t *testing.T) {
	roots, dir := newRoots(t, filestest.Texts("d/f", "text"))
	here, away := filepath.Join(dir, "d"), filepath.Join(t.TempDir(), "d")
	// The rules are asked between the reading of the directory and that of the file.
	rules, leave := roots.rules(dir), sync.OnceValue(func() error { return os.Rename(here, away) })
	rules.serves = func(string) bool { return leave() == nil }
	root := roots.disk.root(rootKey{roots.settings, dir}, rules)
	_, err := root.layer(t.Context())
	check(t, errors.Join(err, os.Rename(away, here)))
	roots.disk.Verify(t.Context())
	layer, err := root.layer(t.Context())
	check(t, err)
	if file, _ := layer.File("d/f"); file.State != tree.Served {
		t.Errorf("got %+v", file)
	}
}
