package rollout

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Halt cancels the unfinished rollouts of a database that has lost its latest writes, as their next waves may have run.
func (s *Service) Halt(ctx context.Context) error {
	ids, err := store.All(ctx, s.DB, store.Column[string], `SELECT id FROM rollouts WHERE ended_at IS NULL`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		err := s.update(ctx, id, true, func(p *progress) error {
			if p.Status == api.RolloutRunning {
				s.Log.Warn("a rollout is cancelled, as the database was restored or repaired", "id", id)
				p.Status = api.RolloutCancelled
				p.Reason = "the database was restored or repaired; minions that are listed as not started may have run"
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
