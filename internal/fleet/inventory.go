package fleet

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/normalize/target"
)

// batchSize is how many minions are read at once. Their grains fit in one of Salt's events.
const batchSize = 100

// An inventory keeps a snapshot of one location. An event or a file watch only marks a minion as stale.
// Each read first reloads the marked minions, so it sees every change that was known before it began.
type inventory struct {
	location
	keys keySource
	data dataSource
	// resources is nil if the release has none.
	resources *resourceStore
	log       *slog.Logger
	// onKeys hears of each new keyring, with the minions whose key it no longer has.
	onKeys func(ring *keyring, gone []string)

	latest atomic.Pointer[snapshot]
	// updating guards packing, and the publishing of a snapshot.
	updating *semaphore.Weighted
	packing  packing

	mu    sync.Mutex
	stale map[string]bool
	// allStale says that every minion counts as marked.
	allStale bool
	marks    atomic.Uint64

	// used wakes follow after a read, and missed does so after a gap in the bus.
	used, missed wake.Signal
	// replaced is closed when another inventory takes over, which ends follow.
	replaced chan struct{}
}

func (s *Service) newInventory(where location) *inventory {
	inv := &inventory{
		location:  where,
		keys:      &masterKeys{reader: s.opts.Reader, bus: s.bus, reading: semaphore.NewWeighted(1)},
		data:      masterData{s.opts.Reader, s.bus},
		resources: s.newResourceStore(where),
		log:       s.opts.Log,
		onKeys:    s.forgetGone,
		updating:  semaphore.NewWeighted(1),
		packing:   packing{packer: packed.NewPacker()},
		stale:     map[string]bool{},
		used:      wake.NewSignal(),
		missed:    wake.NewSignal(),
		replaced:  make(chan struct{}),
	}
	if !where.keysViaMaster() {
		inv.keys = newKeyFolders(where)
	}
	switch {
	case where.noDataCache:
		inv.data = noData{}
	case where.dataViaMaster():
	case where.release.KeepsDataInBanks():
		inv.data = dataBanks{where.dataDir}
	default:
		inv.data = dataFolder{where.dataDir}
	}
	inv.latest.Store(&snapshot{Fleet: target.Fleet{NoDataCache: where.noDataCache}})
	return inv
}

func (s *Service) forgetGone(ring *keyring, gone []string) {
	s.bus.forget(gone)
	s.activity.forget(gone)
	s.activity.expire(ring)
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
	if len(inv.stale) > maxIDs { // Minions have come and gone for long, and nobody has read.
		inv.stale = map[string]bool{}
		inv.allStale = true
	}
	inv.marks.Add(1)
}

func (inv *inventory) markAll() {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.allStale = true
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

// markAllChanged marks every minion whose data may have changed since the latest snapshot.
func (inv *inventory) markAllChanged() {
	s := inv.latest.Load()
	inv.markChanged(s, 0, len(s.Minions))
}

// takeMarks gives the accepted minions that are marked.
func (inv *inventory) takeMarks(ring *keyring) (ids []string, marks uint64) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	ids = ring.lists[acceptedList]
	if !inv.allStale {
		notAccepted := func(id string) bool { return !ring.has(acceptedList, id) }
		ids = slices.DeleteFunc(slices.Collect(maps.Keys(inv.stale)), notAccepted)
	}
	inv.stale = map[string]bool{}
	inv.allStale = false
	return ids, inv.marks.Load()
}

// read gives an up-to-date snapshot for a request, with the resources.
func (inv *inventory) read(ctx context.Context) (*snapshot, error) {
	s, err := inv.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if inv.dataViaMaster() {
		inv.used.Raise()
	}
	whole := *s
	whole.Resources, err = inv.resources.read(ctx, s.ring)
	return &whole, err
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
	// The caller that held the lock before may have made this update already, or seen newer keys.
	ring, err = inv.keys.keys(ctx)
	if s := inv.latest.Load(); err != nil || s.covers(ring, marks) {
		return s, err
	}
	return inv.update(ctx, ring)
}

// update reloads the marked minions and publishes a new snapshot.
// After an error it keeps what was read, and marks the rest again.
func (inv *inventory) update(ctx context.Context, ring *keyring) (*snapshot, error) {
	last := inv.latest.Load()
	// With no key at all, the folder is more likely being restored than the whole fleet retired.
	if ring != last.ring && len(ring.lists[acceptedList]) > 0 {
		inv.onKeys(ring, last.gone(ring))
	}
	next, added := last.draft(ring)
	defer inv.latest.Store(next)
	marked, marks := inv.takeMarks(ring)
	ids := slices.Concat(added, marked)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	keep := func(e entry) { inv.keep(next, e) }
	for from := 0; from < len(ids); from += batchSize {
		if err := inv.data.load(ctx, ids[from:min(from+batchSize, len(ids))], keep); err != nil {
			inv.mark(ids[from:]...)
			return nil, err
		}
	}
	inv.packing.repack(next, len(ids))
	next.marks = marks
	next.complete = true
	return next, nil
}

func (inv *inventory) keep(draft *snapshot, e entry) {
	i, _ := draft.find(e.id)
	m := &draft.Minions[i]
	repeated := e.unread && draft.versions[i].unread
	*m = target.Minion{ID: m.ID, Cached: e.listed}
	draft.versions[i] = e.version
	err := errors.Join(e.err, inv.packing.packEntry(m, e))
	if err != nil && !repeated {
		inv.log.Warn("a minion's cached data cannot be read, so targets on it are undetermined", "minion", e.id,
			"error", err)
	}
}
