package gateway

import (
	"context"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/rollout"
)

func (g *Gateway) openRollouts(ctx context.Context) error {
	rollouts, err := rollout.Open(ctx, rollout.Options{DB: g.db, Secret: g.secret, Jobs: g.jobs, Auth: g.auth, Trail: g.trail, Config: g.config, Log: g.log})
	if err != nil {
		return err
	}
	g.tasks = append(g.tasks, rollouts.Run)
	g.resources = append(g.resources, v1.Rollouts{Service: rollouts})
	return nil
}
