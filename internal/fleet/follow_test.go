package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/fsnotify/fsnotify"
)

func TestEveryFolderIsWatchedOnlyIfTheMasterAnnouncesNothing(t *testing.T) {
	dir := t.TempDir()
	for n := range maxWatches + 1 {
		if err := os.Mkdir(filepath.Join(dir, fmt.Sprint(n)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for noEvents, want := range map[bool]int{false: maxWatches, true: maxWatches + 2} {
		_, inv := newInvented()
		inv.location = location{dataDir: dir, noDataEvents: noEvents}
		notifier, err := fsnotify.NewWatcher()
		if err != nil {
			t.Fatal(err)
		}
		w := &watcher{
			Watcher: notifier, inventory: inv, source: dataFolder{dir}, watching: map[string]bool{},
			possible: true,
		}
		late := filepath.Join(dir, "late")
		w.watchRoots()
		err = os.Mkdir(late, 0o700)
		w.notice(fsnotify.Event{Name: late, Op: fsnotify.Create})
		if got := len(w.WatchList()) - 1; got != want || !inv.stale["late"] {
			t.Errorf("with noDataEvents %v, %d minions are watched, want %d; marked are %v", noEvents, got, want, inv.stale)
		}
		if err := errors.Join(err, w.Close(), os.Remove(late)); err != nil {
			t.Fatal(err)
		}
	}
}
