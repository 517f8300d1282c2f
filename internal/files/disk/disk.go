// Package disk reads the two backends whose files lie in folders on the master's host, roots and minionfs,
// and follows their changes.
package disk

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/files/hashes"
)

const (
	// maxIdle is how long a folder that nobody asks for stays watched.
	maxIdle = 15 * time.Minute
	// renewal is how often the hashes of the files that are followed are kept from expiring.
	renewal = 24 * time.Hour
)

// Disk holds the folders that are being followed, and what they share: the watches and the hashes.
type Disk struct {
	hashes  *hashes.Cache
	watcher *watcher

	mu        sync.Mutex
	roots     map[rootKey]*root
	renewedAt time.Time
}

// rootKey tells the folders apart. Environments that name the same one share it.
type rootKey struct {
	owner *settings
	path  string
}

// New starts a Disk, which must be closed.
func New(cache *hashes.Cache, log *slog.Logger) *Disk {
	return &Disk{hashes: cache, watcher: newWatcher(log), roots: map[rootKey]*root{}, renewedAt: time.Now()}
}

// Close ends all watches.
func (d *Disk) Close() error { return d.watcher.close() }

// Forget lets go of all folders, for when the backends that asked for them are replaced.
func (d *Disk) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.roots)
}

// Changes is a number that moves whenever a watch reports something.
func (d *Disk) Changes() uint64 { return d.watcher.changes.Load() }

// Verify compares every folder with the disk, to catch what watches miss: a change made on another host or through
// a hard link. It also lets go of idle folders. Listings do not wait for it.
func (d *Disk) Verify(ctx context.Context) {
	d.mu.Lock()
	maps.DeleteFunc(d.roots, func(_ rootKey, r *root) bool { return time.Since(r.used) > maxIdle })
	roots := slices.Collect(maps.Values(d.roots))
	renew := time.Since(d.renewedAt) > renewal
	if renew {
		d.renewedAt = time.Now()
	}
	d.mu.Unlock()

	d.watcher.sweep(func(keep func(*watch)) {
		for _, r := range roots {
			for _, last := range r.readings() {
				keep(last.watch)
				if ctx.Err() == nil && last.watch != nil && !last.holds() {
					d.watcher.report(last.watch)
				}
				if renew {
					d.renewHashes(ctx, last)
				}
			}
		}
	})
}

// holds reports whether a folder on the disk is still as it was read.
func (last reading) holds() bool {
	now, err := readFolder(last.path)
	return err == nil && !last.failed && now.equal(last.contents)
}

func (d *Disk) renewHashes(ctx context.Context, of reading) {
	for _, e := range of.entries {
		if e.kind == regular {
			d.knownSum(ctx, e.stamp)
		}
	}
}

func (d *Disk) root(key rootKey, r rules) *root {
	d.mu.Lock()
	defer d.mu.Unlock()
	found := d.roots[key]
	if found == nil {
		found = &root{disk: d, rules: r}
		d.roots[key] = found
	}
	found.used = time.Now()
	return found
}
