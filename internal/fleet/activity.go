package fleet

import (
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// maxIDs and maxIDLength bound what is kept about the ids on the bus, where a minion can name others.
	maxIDs      = 200_000
	maxIDLength = 255
	// keylessRetention is how long the history of an id with no key outlasts the last news of it.
	keylessRetention = 7 * 24 * time.Hour
)

// A timestamp is microseconds since 1970, and 0 when unknown.
type timestamp int64

func timestampOf(t time.Time) timestamp {
	if t.IsZero() {
		return 0
	}
	return timestamp(t.UnixMicro())
}

func (m timestamp) time() time.Time { return time.UnixMicro(int64(m)).UTC() }

func (m timestamp) orNil() *time.Time {
	if m == 0 {
		return nil
	}
	return new(m.time())
}

// supersedes reports whether m should replace known. Usually the later one wins. But a wrong clock may have recorded
// a time in the future, which would win for ever, so a time within a minute of now replaces that too.
func (m timestamp) supersedes(known timestamp) bool {
	if m > known {
		return true
	}
	return m != 0 && time.Until(known.time()) > time.Minute && time.Since(m.time()).Abs() < time.Minute
}

// history is what is known of one minion.
type history struct {
	lastSeen timestamp
	// asked is the time of the first job that was sent to the minion since it was last seen.
	asked timestamp
	ran   highstates
}

// with merges two histories of one minion, in whichever order they were learned.
func (h history) with(other history) history {
	if other.lastSeen.supersedes(h.lastSeen) {
		h.lastSeen = other.lastSeen
	}
	h.ran = h.ran.with(other.ran)
	if h.asked <= h.lastSeen || other.lastSeen.supersedes(h.asked) {
		h.asked = 0
	}
	if other.asked > h.lastSeen && (h.asked == 0 || other.asked < h.asked) {
		h.asked = other.asked
	}
	return h
}

// activity holds every minion's history in memory, and stores it apart from the jobs, which expire.
type activity struct {
	db *store.DB

	mu      sync.RWMutex
	minions map[string]history
	unsaved map[string]bool
}

// Record takes note of a return, live or from the job cache, in any order.
func (s *Service) Record(load normalize.Load, ret normalize.Return) {
	if load.Kind != api.KindLocal {
		return
	}
	at := ret.At
	if at.IsZero() { // Some job caches keep no time. The minion was there when the job began, or later.
		at, _ = normalize.JIDTime(load.JID)
	}
	ran := highstatesOf(load, ret, timestampOf(at), s.opts.Config.Current())
	s.activity.merge(ret.Minion, history{lastSeen: timestampOf(at), ran: ran})
}

func (a *activity) recordSeen(id string, at time.Time) {
	a.merge(id, history{lastSeen: timestampOf(at)})
}

// recordSent takes note that the master has sent a job to these minions.
func (a *activity) recordSent(ids []string, at time.Time) {
	for _, id := range ids {
		a.merge(id, history{asked: timestampOf(at)})
	}
}

// merge adds news to a minion's history. Of each part it keeps the later.
func (a *activity) merge(id string, news history) {
	a.mu.Lock()
	defer a.mu.Unlock()
	h, known := a.minions[id]
	if !known && (id == "" || len(id) > maxIDLength || len(a.minions) >= maxIDs) {
		return
	}
	if merged := h.with(news); merged != h {
		a.minions[id] = merged
		a.unsaved[id] = true
	}
}

func (a *activity) of(id string) history {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.minions[id]
}

// forget drops the history of a minion that is gone, so that a new machine of its name starts with none.
func (a *activity) forget(ids []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range ids {
		delete(a.minions, id)
		a.unsaved[id] = true
	}
}

// expire drops the old histories of ids without a key. forget misses those whose key was deleted while saltgate was
// down, or whose return came after the deletion.
func (a *activity) expire(ring *keyring) {
	old := timestampOf(time.Now().Add(-keylessRetention))
	var ids []string
	a.mu.RLock()
	for id, h := range a.minions {
		if max(h.lastSeen, h.asked) < old && len(ring.of(id)) == 0 {
			ids = append(ids, id)
		}
	}
	a.mu.RUnlock()
	a.forget(ids)
}
