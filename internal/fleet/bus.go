package fleet

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// busState is what has been heard since the last gap in the bus.
type busState struct {
	mu sync.Mutex
	// since is zero while the bus is not heard.
	since time.Time
	// refreshed holds when the master last announced each minion's data, in nanoseconds, if only the master can read that.
	refreshed map[string]int64
}

func (b *busState) restart(since time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.since = since
	b.refreshed = map[string]int64{}
}

// heardSince reports whether no event has been missed since then.
func (b *busState) heardSince(then time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.since.IsZero() && !b.since.After(then)
}

func (b *busState) noteRefresh(id string, at time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.refreshed) >= maxIDs {
		clear(b.refreshed)
	}
	if b.refreshed != nil {
		b.refreshed[id] = at.UnixNano()
	}
}

func (b *busState) cachedAt(id string) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.refreshed[id]
}

func (b *busState) forget(ids []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		delete(b.refreshed, id)
	}
}

// Connected follows a gap, in which any data that only the bus tells of may have changed.
func (s *Service) Connected() {
	s.bus.restart(time.Now())
	inv := s.current()
	inv.resources.markAll()
	if inv.dataViaMaster() {
		inv.markAll()
	} else {
		inv.missed.Raise()
	}
}

// Disconnected starts a gap.
func (s *Service) Disconnected(error) {
	s.bus.restart(time.Time{})
}

// Event takes note of what changes keys or cached data, and of signs of life.
func (s *Service) Event(e link.Event) {
	id := e.Data.Text("id")
	now := time.Now().UTC()
	at := cmp.Or(normalize.ParseStamp(e.Data.Get("_stamp")), now) // The master's time is the same for every replica.
	switch {
	case e.Data.Get("cmd") == "_minion_event": // The master has checked the id. The tag is the minion's to choose.
		s.activity.recordSeen(id, at)
	case strings.HasPrefix(e.Tag, refreshTag):
		id = strings.TrimPrefix(e.Tag, refreshTag)
		s.activity.recordSeen(id, at)
		inv := s.current()
		if inv.dataViaMaster() {
			s.bus.noteRefresh(id, now)
		}
		inv.mark(id)
	case strings.HasPrefix(e.Tag, resourceRefreshTag):
		s.current().resources.mark(strings.TrimPrefix(e.Tag, resourceRefreshTag))
	case e.Tag == "salt/key":
		s.current().keys.forget()
	case e.Tag == "salt/auth":
		if keys, ok := s.current().keys.(*masterKeys); ok {
			keys.authenticated(id, e.Data.Text("act"))
		}
	case !strings.HasPrefix(e.Tag, "salt/job/") && strings.HasSuffix(e.Tag, "/ret"):
		s.ranOnMaster(e.Data)
	case strings.HasPrefix(e.Tag, "salt/job/") && strings.HasSuffix(e.Tag, "/ret/"+id):
		s.activity.recordSeen(id, at)
		if fun := e.Data.Text("fun"); strings.HasPrefix(fun, "saltutil.sync_") || fun == "saltutil.refresh_modules" {
			s.catalogue.dropMinion(id)
		}
	case strings.HasPrefix(e.Tag, "salt/job/") && strings.HasSuffix(e.Tag, "/new"):
		s.activity.recordSent(value.Strings(e.Data.Get("minions")), at)
	}
}

// refreshTag and an id announce that the master has cached a minion's data.
// Only the tag can be trusted, as a minion chooses the fields of its returns.
const refreshTag = "minion/refresh/"

// resourceRefreshTag and an id announce that a minion has registered its resources.
const resourceRefreshTag = "resource/refresh/"

// ranOnMaster notes the runner and wheel functions that change things and fire no event of their own.
func (s *Service) ranOnMaster(ret *value.Map) {
	fun := ret.Text("fun")
	inv := s.current()
	switch {
	case strings.HasPrefix(fun, "wheel.key.gen"):
		inv.keys.forget()
	case strings.HasPrefix(fun, "runner.cache.clear"), fun == "runner.cache.flush", fun == "runner.cache.store":
		inv.markAll()
		inv.resources.markAll()
	}
}
