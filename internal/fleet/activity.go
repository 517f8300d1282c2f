package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// saveInterval is how much activity a crash can lose.
	saveInterval = time.Second
	// maxHistories and maxIDLength bound what a minion can make us keep, by sending events in the name of others.
	maxHistories = 200_000
	maxIDLength  = 255
)

// history is what is known of one minion. Zero times are unknown.
type history struct {
	lastSeen  time.Time
	highstate api.Highstate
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
		s.activity.change(ret.Minion, func(h *history) {
			if at.After(h.highstate.Time) {
				h.highstate = api.Highstate{JID: load.JID, Time: at, Status: api.Compliance(verdict)}
			}
		})
	}
}

// mayBeHighstate saves judging most returns a second time.
func mayBeHighstate(load normalize.Load) bool {
	return slices.ContainsFunc(load.Fun, func(fun string) bool { return strings.HasPrefix(fun, "state.") })
}

func (a *activity) see(id string, at time.Time) {
	a.change(id, func(h *history) {
		if at.After(h.lastSeen) {
			h.lastSeen = at.Truncate(time.Microsecond)
		}
	})
}

func (a *activity) change(id string, edit func(*history)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	h, known := a.minions[id]
	if !known && (id == "" || len(id) > maxIDLength || len(a.minions) >= maxHistories) {
		return
	}
	if edit(&h); h != a.minions[id] {
		a.minions[id], a.unsaved[id] = h, true
	}
}

func (a *activity) of(id string) history {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.minions[id]
}

func fromMicros(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func loadActivity(ctx context.Context, db *store.DB) (*activity, error) {
	a := &activity{db: db, minions: map[string]history{}, unsaved: map[string]bool{}}
	return a, store.Each(ctx, db, func(row store.Scanner) error {
		var id string
		var h history
		var seen, ran int64
		err := row.Scan(&id, &seen, &h.highstate.JID, &ran, &h.highstate.Status)
		h.lastSeen, h.highstate.Time = fromMicros(seen), fromMicros(ran)
		a.minions[id] = h
		return err
	}, `SELECT minion, last_seen, highstate_jid, highstate_at, compliance FROM minion_activity`)
}

// save stores what has changed. What fails is tried again by the next call.
func (a *activity) save(ctx context.Context) error {
	a.mu.Lock()
	ids := slices.Collect(maps.Keys(a.unsaved))
	clear(a.unsaved)
	a.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	err := a.db.Write(ctx, func(tx *store.Tx) error {
		for _, id := range ids {
			if err := saveHistory(ctx, tx, id, a.of(id)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, id := range ids {
			a.unsaved[id] = true
		}
	}
	return err
}

func saveHistory(ctx context.Context, tx *store.Tx, id string, h history) (err error) {
	if h == (history{}) {
		_, err = tx.Exec(ctx, `DELETE FROM minion_activity WHERE minion = $1`, id)
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO minion_activity (minion, last_seen, highstate_jid, highstate_at, compliance) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (minion) DO UPDATE SET last_seen = $2, highstate_jid = $3, highstate_at = $4, compliance = $5`,
		id, micros(h.lastSeen), h.highstate.JID, micros(h.highstate.Time), string(h.highstate.Status))
	return err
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

func (a *activity) keepSaved(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(saveInterval)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case <-ctx.Done():
			running = false
		case <-ticker.C:
		}
		if err := a.save(context.WithoutCancel(ctx)); err != nil {
			log.Error("the minions' last-seen times and compliance cannot be stored", "error", err)
		}
	}
}
