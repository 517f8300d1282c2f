package server

import (
	"context"

	"github.com/saltgate/saltgate/handlers"
	"github.com/saltgate/saltgate/internal/salt/learner"
)

// openRelease follows the master's release. It asks without the job service, which may itself be waiting for the answer.
func (g *Gateway) openRelease(ctx context.Context) error {
	runner := unindexedRunner{Gateway: g, listen: func() {}}
	l, err := learner.Open(ctx, learner.Options{Config: g.config, DB: g.db, Master: runner, Log: g.log})
	if err != nil {
		return err
	}
	g.bus.AddListener(l)
	g.tasks = append(g.tasks, l.Run)
	g.checks = append(g.checks, handlers.Check{Name: "salt_release", Run: l.Check})
	return nil
}
