package disk

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// watch counts the changes in one directory. Links can lead to it by many paths, and the system reports only one.
type watch struct {
	id      identity
	path    string
	changes atomic.Uint64
	round   uint64
}

type watcher struct {
	log     *slog.Logger
	system  *fsnotify.Watcher
	changes atomic.Uint64
	warned  sync.Once
	done    chan struct{}

	// calls orders the calls to system, which must not be made under mu: they can wait for the delivery of an event.
	calls  sync.Mutex
	mu     sync.Mutex
	byID   map[identity]*watch
	byPath map[string]*watch
	round  uint64
}

func newWatcher(log *slog.Logger) *watcher {
	w := &watcher{log: log, byID: map[identity]*watch{}, byPath: map[string]*watch{}, done: make(chan struct{})}
	system, err := fsnotify.NewWatcher()
	if err != nil {
		w.warn(err)
		return w
	}
	w.system = system
	go w.listen()
	return w
}

func (w *watcher) warn(cause error) {
	w.warned.Do(func() {
		w.log.Warn("some file roots cannot be watched, so listings read them again each time; "+
			"raise fs.inotify.max_user_watches and fs.inotify.max_user_instances", "error", cause)
	})
}

func (w *watcher) close() error {
	if w.system == nil {
		return nil
	}
	err := w.system.Close()
	<-w.done
	return err
}

func (w *watcher) listen() {
	defer close(w.done)
	for {
		select {
		case event, open := <-w.system.Events:
			if !open {
				return
			}
			w.mu.Lock()
			w.report(w.byPath[event.Name])
			w.report(w.byPath[filepath.Dir(event.Name)])
			w.mu.Unlock()
		case overflow := <-w.system.Errors:
			// Events were lost, so anything may have changed.
			w.log.Debug("the file roots will be read again", "cause", overflow)
			w.mu.Lock()
			for _, lost := range w.byID {
				w.report(lost)
			}
			w.mu.Unlock()
		}
	}
}

func (w *watcher) report(changed *watch) {
	if changed != nil {
		changed.changes.Add(1)
		w.changes.Add(1)
	}
}

// add watches the directory id, which is at path. It gives nil if that cannot be done. The count of changes is
// taken here, since a drop that came before it would go unseen.
func (w *watcher) add(path string, id identity) (_ *watch, changes uint64) {
	if w.system == nil {
		return nil, 0
	}
	w.calls.Lock()
	defer w.calls.Unlock()
	path = filepath.Clean(path)
	found := w.byID[id]
	if found != nil && found.path != path && statOf(found.path).identity != id {
		w.drop(found) // The directory has moved.
		found = nil
	}
	if found == nil {
		w.drop(w.byPath[path]) // Another directory was here.
		found = &watch{id: id, path: path}
		w.mu.Lock()
		w.byID[id], w.byPath[path] = found, found
		w.mu.Unlock()
	}
	found.round = w.round
	if err := w.system.Add(found.path); err != nil {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			w.warn(err)
		}
		return nil, 0
	}
	return found, found.changes.Load()
}

// drop ends a watch. Whoever still relies on it sees a change, and so adds it again.
func (w *watcher) drop(old *watch) {
	if old == nil {
		return
	}
	_ = w.system.Remove(old.path) // The system has already ended the watch of a deleted directory.
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.byID, old.id)
	delete(w.byPath, old.path)
	w.report(old)
}

// sweep drops the watches that mark does not keep, except those added meanwhile.
func (w *watcher) sweep(mark func(keep func(*watch))) {
	w.calls.Lock()
	w.round++
	w.calls.Unlock()
	kept := map[*watch]bool{}
	mark(func(used *watch) { kept[used] = true })
	w.calls.Lock()
	defer w.calls.Unlock()
	for _, old := range w.byID {
		if !kept[old] && old.round != w.round {
			w.drop(old)
		}
	}
}
