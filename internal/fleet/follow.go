package fleet

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// catchUpInterval is how often stale minions are reloaded from localfs when no request does it.
	catchUpInterval = time.Second
	// sweepInterval is how often every file of localfs is looked at, for what watching misses.
	sweepInterval = 15 * time.Second
	// masterSweepAge is how old data from the master may get before a read has all of it fetched again.
	masterSweepAge = 5 * time.Minute
	// quietMasterSweepAge replaces masterSweepAge when the master fires no events about new data.
	quietMasterSweepAge = 30 * time.Second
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
	if source, ok := inv.data.(folderSource); ok {
		inv.followFolder(ctx, source)
	} else {
		inv.followMaster(ctx)
	}
}

// followMaster refreshes old data only when the inventory is in use, as each call leaves a job in the master's cache.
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

// sweep reloads the minions whose data may have changed, step minions at a time.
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

func (inv *inventory) followFolder(ctx context.Context, source folderSource) {
	w := &watcher{inventory: inv, source: source, watching: map[string]bool{}}
	var err error
	w.Watcher, err = fsnotify.NewWatcher()
	if err != nil {
		w.warnOnce(err)
		w.Watcher = &fsnotify.Watcher{}
	} else {
		defer w.Close()
		w.possible = true
	}
	catchUp := time.NewTicker(catchUpInterval)
	defer catchUp.Stop()
	sweep := time.NewTimer(0)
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
			w.watchRoots()
			if !inv.keysViaMaster() {
				inv.snapshot(ctx) //nolint:errcheck,gosec // The sweep reports errors.
			}
		case <-sweep.C:
			w.watchRoots()
			if inv.keysViaMaster() { // Asking for the keys runs a job, so the reload waits for a request.
				inv.markAllChanged()
			} else {
				inv.sweep(ctx, 10*batchSize)
			}
			sweep.Reset(sweepInterval)
		}
	}
}
