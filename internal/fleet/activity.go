package fleet

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// maxHistories and maxIDLength bound what a minion can make us keep, by sending events in the name of others.
	maxHistories = 200_000
	maxIDLength  = 255
)

// history is what is known of one minion. Zero times are unknown.
type history struct {
	lastSeen  time.Time
	highstate api.Highstate
	// asked is the time of the first job that was sent to the minion since it was last seen.
	asked time.Time
}

func (h history) with(other history) history {
	if supersedes(other.lastSeen, h.lastSeen) {
		h.lastSeen = other.lastSeen
	}
	if supersedes(other.highstate.Time, h.highstate.Time) {
		h.highstate = other.highstate
	}
	if !h.asked.After(h.lastSeen) || supersedes(other.lastSeen, h.asked) {
		h.asked = time.Time{}
	}
	if other.asked.After(h.lastSeen) && (h.asked.IsZero() || other.asked.Before(h.asked)) {
		h.asked = other.asked
	}
	return h
}

// supersedes reports whether a time is the later one. The present also beats a future that a wrong clock has left behind.
func supersedes(told, known time.Time) bool {
	return told.After(known) || time.Until(known) > time.Minute && time.Since(told).Abs() < time.Minute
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
	at = at.UTC().Truncate(time.Microsecond)
	s.activity.see(ret.Minion, at)
	if !mayBeHighstate(load) {
		return
	}
	if verdict := normalize.Judge(load, ret).Compliance; verdict != "" {
		s.activity.learn(ret.Minion, history{highstate: api.Highstate{JID: load.JID, Time: at, Status: api.Compliance(verdict)}})
	}
}

// mayBeHighstate saves judging most returns a second time.
func mayBeHighstate(load normalize.Load) bool {
	return slices.ContainsFunc(load.Fun, func(fun string) bool { return strings.HasPrefix(fun, "state.") })
}

func (a *activity) see(id string, at time.Time) {
	a.learn(id, history{lastSeen: at.Truncate(time.Microsecond)})
}

// ask takes note that the master has sent a job to these minions.
func (a *activity) ask(ids []string, at time.Time) {
	for _, id := range ids {
		a.learn(id, history{asked: at.Truncate(time.Microsecond)})
	}
}

// learn keeps the later of what is known and what is told.
func (a *activity) learn(id string, told history) {
	a.mu.Lock()
	defer a.mu.Unlock()
	h, known := a.minions[id]
	if !known && (id == "" || len(id) > maxIDLength || len(a.minions) >= maxHistories) {
		return
	}
	if h = h.with(told); h != a.minions[id] {
		a.minions[id], a.unsaved[id] = h, true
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
