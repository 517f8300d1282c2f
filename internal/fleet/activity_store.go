package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// saveInterval is how much activity a crash can lose.
	saveInterval = time.Second
	// loadInterval is how long a replica may lack what the leader has found in the job cache. Both hear the bus.
	loadInterval = 10 * time.Second
)

const activityColumns = `minion, last_seen, asked_at,
	highstate_jid, highstate_at, compliance, dry_run_jid, dry_run_at, dry_run_status`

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
		var apply, dryRun outcome
		var applyAt, dryRunAt timestamp
		err := row.Scan(&id, &h.lastSeen, &h.asked,
			&apply.jid, &applyAt, &apply.status, &dryRun.jid, &dryRunAt, &dryRun.status)
		if err != nil {
			return err
		}
		h.ran = highstates{newHighstate(applyAt, apply), newHighstate(dryRunAt, dryRun)}
		delete(deleted, id)
		a.mu.Lock()
		defer a.mu.Unlock()
		if known, has := a.minions[id]; has || !a.unsaved[id] {
			a.minions[id] = known.with(h)
		}
		return nil
	}, `SELECT `+activityColumns+` FROM minion_activity`)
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
	apply, dryRun := h.ran.apply, h.ran.dryRun
	return tx.Queue(ctx, `
		INSERT INTO minion_activity (`+activityColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (minion) DO UPDATE
		SET last_seen = $2, asked_at = $3, highstate_jid = $4, highstate_at = $5, compliance = $6,
			dry_run_jid = $7, dry_run_at = $8, dry_run_status = $9`,
		id, int64(h.lastSeen), int64(h.asked),
		apply.outcome().jid, int64(apply.at), string(apply.outcome().status),
		dryRun.outcome().jid, int64(dryRun.at), string(dryRun.outcome().status))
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
