package server

import (
	"context"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/automation/rollout"
)

func (g *Gateway) openRollouts(ctx context.Context) error {
	rollouts, err := rollout.Open(ctx, rollout.Options{
		DB: g.db, Cluster: g.cluster, Secret: g.secret, Jobs: g.jobs, Auth: g.auth, Trail: g.trail, Config: g.config,
		Log: g.log, RetentionNow: g.clock.Now,
	})
	if err != nil {
		return err
	}
	if err := g.db.IfRestored(ctx, rollouts.Halt); err != nil {
		return err
	}
	g.leaderTasks = append(g.leaderTasks, rollouts.Run)
	g.tasks = append(g.tasks, rollouts.HearReplicas)
	g.resources = append(g.resources, v1.Rollouts{Service: rollouts})
	return nil
}
