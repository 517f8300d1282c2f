package fleet

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/fsnotify/fsnotify"
)

// maxWatches bounds the minions' folders that are watched while the master announces new data. A watch
// then tells only of changes made by hand, and takes more memory, mostly the kernel's, than the minion's data.
const maxWatches = 1000

// A folderSource is a dataSource whose files can be watched.
type folderSource interface {
	// roots gives the folders of the cache, which may not exist yet.
	roots() []string
	// minionFolders lists the folders in those that each hold one minion's data.
	minionFolders() []string
	// owner gives the minion whose data a path below a root holds, if any, and whether the path is that minion's folder.
	owner(path string) (id string, isFolder bool)
}

// A watcher marks the minions whose files in the data cache change.
type watcher struct {
	*fsnotify.Watcher
	inventory *inventory
	source    folderSource
	// watching holds the roots that are watched.
	watching         map[string]bool
	possible, warned bool
}

// watchRoots starts watching each of the cache's folders once it exists.
func (w *watcher) watchRoots() {
	for _, root := range w.source.roots() {
		if !w.possible || w.watching[root] || !w.watch(root) {
			continue
		}
		w.watching[root] = true
		folders := w.source.minionFolders()
		if !w.inventory.noDataEvents {
			folders = folders[:min(maxWatches, len(folders))]
		}
		for _, folder := range folders {
			w.watch(folder)
		}
		w.inventory.markAllChanged()
	}
}

func (w *watcher) watch(dir string) bool {
	err := w.Add(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.warnOnce(err)
	}
	return err == nil
}

func (w *watcher) warnOnce(err error) {
	if !w.warned {
		w.inventory.log.Warn("not all of the minion data cache can be watched, "+
			"so a change with no event is seen late; raise the fs.inotify limits",
			"error", err, "delay", sweepInterval)
	}
	w.warned = true
}

func (w *watcher) notice(event fsnotify.Event) {
	if slices.Contains(w.source.roots(), event.Name) {
		if event.Has(fsnotify.Remove | fsnotify.Rename) {
			delete(w.watching, event.Name)
			w.inventory.markAllChanged()
		}
		return
	}
	id, isFolder := w.source.owner(event.Name)
	if isFolder && event.Has(fsnotify.Create) && (w.inventory.noDataEvents || len(w.WatchList()) <= maxWatches) {
		w.watch(event.Name)
	}
	if id != "" {
		w.inventory.mark(id)
	}
}
