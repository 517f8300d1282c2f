package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/normalize/target"
)

// batchSize is how many minions are read at once. Their grains fit in one of Salt's events.
const batchSize = 100

// An inventory keeps a snapshot of one location. Whatever learns of a change only marks the
// minion; the next read takes the marks up first, so it sees every change known before it began.
type inventory struct {
	location
	keys keySource
	data dataSource
	log  *slog.Logger
	// onGone hears of the minions whose key was deleted.
	onGone func(ids []string)

	latest atomic.Pointer[snapshot]
	// updating guards shared, and the publishing of a snapshot.
	updating *semaphore.Weighted
	shared   *sharer

	mu    sync.Mutex
	stale map[string]bool
	marks atomic.Uint64

	// used wakes follow after a read, and replaced ends it.
	used, replaced chan struct{}
}

func (s *Service) newInventory(where location) *inventory {
	reader, bus, log := s.opts.Reader, s.bus, s.opts.Log
	inv := &inventory{
		location: where, log: log, onGone: s.activity.forget,
		updating: semaphore.NewWeighted(1), shared: newSharer(), stale: map[string]bool{},
		keys: &masterKeys{reader: reader, bus: bus, reading: semaphore.NewWeighted(1)}, data: masterData{reader, bus},
		used: make(chan struct{}, 1), replaced: make(chan struct{}),
	}
	if where.pkiDir != "" {
		inv.keys = &keyFolders{dir: where.pkiDir, hashType: where.hashType, settled: map[string]time.Time{}}
	}
	if where.noDataCache {
		inv.data = noData{}
	} else if where.dataDir != "" {
		inv.data = dataFolder{where.dataDir, log}
	}
	inv.latest.Store(&snapshot{Fleet: target.Fleet{NoDataCache: where.noDataCache}})
	return inv
}

// mark says that the minions' cached data must be read again.
func (inv *inventory) mark(ids ...string) {
	if len(ids) == 0 {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for _, id := range ids {
		inv.stale[id] = true
	}
	inv.marks.Add(1)
}

// markChanged marks those of a snapshot's minions, from one index up to another, whose data may have changed.
func (inv *inventory) markChanged(s *snapshot, from, to int) {
	for i := from; i < min(to, len(s.Minions)); i++ {
		if id := s.Minions[i].ID; inv.data.changed(id, s.versions[i]) {
			inv.mark(id)
		}
	}
}

func (inv *inventory) takeMarks() (ids []string, marks uint64) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	ids = slices.Collect(maps.Keys(inv.stale))
	clear(inv.stale)
	return ids, inv.marks.Load()
}

// read gives an up-to-date snapshot for a request.
func (inv *inventory) read(ctx context.Context) (*snapshot, error) {
	s, err := inv.snapshot(ctx)
	if inv.dataViaMaster() && err == nil {
		select {
		case inv.used <- struct{}{}:
		default:
		}
	}
	return s, err
}

func (inv *inventory) snapshot(ctx context.Context) (*snapshot, error) {
	marks := inv.marks.Load()
	ring, err := inv.keys.keys(ctx)
	if s := inv.latest.Load(); err != nil || s.covers(ring, marks) {
		return s, err
	}
	if err := inv.updating.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer inv.updating.Release(1)
	// Whoever went first may have done the work, or seen newer keys.
	ring, err = inv.keys.keys(ctx)
	if s := inv.latest.Load(); err != nil || s.covers(ring, marks) {
		return s, err
	}
	return inv.update(ctx, ring)
}

// update publishes a snapshot with the marks taken up. After an error it keeps what was read, and marks the rest again.
func (inv *inventory) update(ctx context.Context, ring *keyring) (*snapshot, error) {
	inv.onGone(inv.latest.Load().gone(ring))
	next, added := inv.latest.Load().draft(ring)
	defer inv.latest.Store(next)
	marked, marks := inv.takeMarks()
	ids := slices.Concat(added, slices.DeleteFunc(marked, func(id string) bool { return !ring.has(acceptedList, id) }))
	slices.Sort(ids)
	for ids = slices.Compact(ids); len(ids) > 0; ids = ids[min(batchSize, len(ids)):] {
		entries, err := inv.data.load(ctx, ids[:min(batchSize, len(ids))])
		if err != nil {
			inv.mark(ids...)
			return nil, err
		}
		for _, e := range entries {
			i, _ := next.find(e.ID)
			e.Grains, e.Pillar = inv.shared.data(e.Grains), inv.shared.data(e.Pillar)
			next.Minions[i], next.versions[i] = e.Minion, e.version
		}
	}
	next.marks, next.complete = marks, true
	return next, nil
}
