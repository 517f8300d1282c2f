package rollout

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Halt cancels the unfinished rollouts of a database that has lost its latest writes, as their next waves may have run.
func (s *Service) Halt(ctx context.Context) error {
	ids, err := store.All(ctx, s.DB, store.Column[string], `SELECT id FROM rollouts WHERE ended_at IS NULL`)
	for _, id := range ids {
		if err != nil {
			break
		}
		err = s.update(ctx, id, true, func(p *progress) error {
			if p.Status == api.RolloutRunning {
				s.Log.Warn("a rollout is cancelled, as the database was restored or repaired", "id", id)
				p.Status, p.Reason = api.RolloutCancelled, "the database was restored or repaired; minions that are listed as not started may have run"
			}
			return nil
		})
	}
	return err
}
