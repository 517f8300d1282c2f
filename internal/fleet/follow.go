package fleet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// catchUpInterval is how soon marks on localfs are taken up when nobody reads.
	catchUpInterval = time.Second
	// sweepInterval is how often every file of localfs is looked at, for what watching misses.
	sweepInterval = 15 * time.Second
	// masterSweepAge is how old data from the master may get before a read has all of it fetched again.
	masterSweepAge = 5 * time.Minute
	// quietMasterSweepAge takes its place when the master does not announce new data.
	quietMasterSweepAge = 30 * time.Second
	// maxWatches bounds the minions' folders that are watched while the master announces new data. A watch
	// then tells only of changes made by hand, and takes more memory, mostly the kernel's, than the minion's data.
	maxWatches = 1000
)

// follow keeps the inventory fresh until ctx ends or another replaces it.
func (inv *inventory) follow(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-inv.replaced:
			stop()
		case <-ctx.Done():
		}
	}()
	if inv.dataDir == "" {
		inv.followMaster(ctx)
	} else {
		inv.followFolder(ctx)
	}
}

// followMaster works only after a read, since each call leaves a job in the master's cache.
func (inv *inventory) followMaster(ctx context.Context) {
	age := masterSweepAge
	if inv.noDataEvents {
		age = quietMasterSweepAge
	}
	var swept time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-inv.used:
		}
		if swept.IsZero() { // The first read has just fetched everything.
			swept = time.Now()
		} else if time.Since(swept) > age {
			inv.sweep(ctx, batchSize) // So that a read never waits for more than one call.
			swept = time.Now()
		}
	}
}

// sweep reads again what may have changed, so many minions at a time.
func (inv *inventory) sweep(ctx context.Context, step int) {
	s, err := inv.snapshot(ctx)
	for from := 0; err == nil && from < len(s.Minions); from += step {
		inv.markChanged(s, from, from+step)
		_, err = inv.snapshot(ctx)
	}
	if err != nil && ctx.Err() == nil {
		inv.log.Warn("the inventory cannot be brought up to date", "error", err)
	}
}

func (inv *inventory) followFolder(ctx context.Context) {
	w := &watcher{inventory: inv}
	var err error
	if w.Watcher, err = fsnotify.NewWatcher(); err != nil {
		w.complain(err)
		w.Watcher = &fsnotify.Watcher{}
	} else {
		defer w.Close()
		w.possible = true
	}
	catchUp, sweep := time.NewTicker(catchUpInterval), time.NewTimer(0)
	defer catchUp.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.Events:
			w.notice(event)
		case err := <-w.Errors:
			inv.log.Debug("watching the minion data cache has missed changes; checking every file", "error", err)
			sweep.Reset(0)
		case <-inv.missed:
			sweep.Reset(0)
		case <-catchUp.C:
			w.watchFolder()
			inv.snapshot(ctx) //nolint:errcheck,gosec // The sweep reports errors.
		case <-sweep.C:
			w.watchFolder()
			inv.sweep(ctx, 10*batchSize)
			sweep.Reset(sweepInterval)
		}
	}
}

// A watcher marks the minions whose folder of the data cache changes.
type watcher struct {
	*fsnotify.Watcher
	inventory                      *inventory
	possible, watching, complained bool
}

// watchFolder starts watching once the cache's folder exists.
func (w *watcher) watchFolder() {
	dir := w.inventory.dataDir
	if !w.possible || w.watching || !w.watch(dir) {
		return
	}
	w.watching = true
	minions, _ := os.ReadDir(dir) // What cannot be listed is left to the sweep.
	if !w.inventory.noDataEvents {
		minions = minions[:min(maxWatches, len(minions))]
	}
	for _, minion := range minions {
		w.watch(filepath.Join(dir, minion.Name()))
	}
	s := w.inventory.latest.Load()
	w.inventory.markChanged(s, 0, len(s.Minions))
}

func (w *watcher) watch(dir string) bool {
	err := w.Add(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.complain(err)
	}
	return err == nil
}

func (w *watcher) complain(err error) {
	if !w.complained {
		w.inventory.log.Warn("not all of the minion data cache can be watched, so a change with no event is seen late; raise the fs.inotify limits",
			"error", err, "delay", sweepInterval)
	}
	w.complained = true
}

func (w *watcher) notice(event fsnotify.Event) {
	inside, ok := strings.CutPrefix(event.Name, w.inventory.dataDir+string(filepath.Separator))
	if !ok {
		w.watching = w.watching && !event.Has(fsnotify.Remove|fsnotify.Rename)
		return
	}
	id, file, _ := strings.Cut(inside, string(filepath.Separator))
	if file == "" && event.Has(fsnotify.Create) && (w.inventory.noDataEvents || len(w.WatchList()) <= maxWatches) {
		w.watch(event.Name)
	}
	if file == "" || file == dataFile {
		w.inventory.mark(id)
	}
}
