package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// saveInterval is how much activity a crash can lose.
	saveInterval = time.Second
	// loadInterval is how long a replica may lack what the leader has found in the job cache. Both hear the bus.
	loadInterval = 10 * time.Second
)

func loadActivity(ctx context.Context, db *store.DB) (*activity, error) {
	a := &activity{db: db, minions: map[string]history{}, unsaved: map[string]bool{}}
	return a, a.load(ctx)
}

// load merges the stored histories into those in memory. It skips a minion that this replica has forgotten,
// and stops tracking that deletion once the leader has removed the minion's row.
func (a *activity) load(ctx context.Context) error {
	deleted := a.forgotten()
	err := store.Each(ctx, a.db, func(row store.Scanner) error {
		var id string
		var h history
		var v highstate
		if err := row.Scan(&id, &h.lastSeen, &v.jid, &h.ranAt, &v.status, &h.asked); err != nil {
			return err
		}
		h.ran = unique.Make(v)
		delete(deleted, id)
		a.mu.Lock()
		defer a.mu.Unlock()
		if known, has := a.minions[id]; has || !a.unsaved[id] {
			a.minions[id] = known.with(h)
		}
		return nil
	}, `SELECT minion, last_seen, highstate_jid, highstate_at, compliance, asked_at FROM minion_activity`)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for id := range deleted {
		if _, back := a.minions[id]; !back {
			delete(a.unsaved, id)
		}
	}
	return nil
}

// forgotten gives the ids whose deletion has not been saved.
func (a *activity) forgotten() map[string]bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	ids := map[string]bool{}
	for id := range a.unsaved {
		if _, has := a.minions[id]; !has {
			ids[id] = true
		}
	}
	return ids
}

// save stores what has changed. What fails is tried again by the next call.
func (a *activity) save(ctx context.Context) error {
	a.mu.Lock()
	ids := slices.Collect(maps.Keys(a.unsaved))
	a.unsaved = map[string]bool{}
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

func saveHistory(ctx context.Context, tx *store.Tx, id string, h history) error {
	if h == (history{}) {
		return tx.Queue(ctx, `DELETE FROM minion_activity WHERE minion = $1`, id)
	}
	return tx.Queue(ctx, `
		INSERT INTO minion_activity (minion, last_seen, highstate_jid, highstate_at, compliance, asked_at)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (minion) DO UPDATE
		SET last_seen = $2, highstate_jid = $3, highstate_at = $4, compliance = $5, asked_at = $6`,
		id, int64(h.lastSeen), h.lastHighstate().jid, int64(h.ranAt), string(h.lastHighstate().status), int64(h.asked))
}

// keepStored saves while this process leads, and otherwise loads what the leader has saved.
func (a *activity) keepStored(ctx context.Context, leads func() bool, log *slog.Logger) {
	ticker := time.NewTicker(saveInterval)
	defer ticker.Stop()
	leading := leads()
	loaded := time.Now()
	for running := true; running; {
		select {
		case <-ctx.Done():
			running = false
		case <-ticker.C:
		}
		var err error
		leadsNow := leads()
		if leading {
			err = a.save(context.WithoutCancel(ctx))
			leading = leadsNow
		} else if running && (leadsNow || time.Since(loaded) > loadInterval) {
			// A new leader must load before it saves, or it would overwrite what the last one knew.
			err = a.load(ctx)
			loaded = time.Now()
			leading = leadsNow && err == nil
		}
		if err != nil {
			log.Error("the minions' last-seen times and compliance cannot be kept in the database", "error", err)
		}
	}
}
