package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/handlers"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/native"
	"github.com/saltgate/saltgate/normalize/target"
)

// JobSettings tune the job index.
type JobSettings struct {
	JobRetention   *time.Duration `placeholder:"720h" help:"Keep each job at least this long, even after the master has expired it. It is stored, and stays in force until you give another. Default: 0, which is as long as the master does."`
	ReconcileEvery time.Duration  `placeholder:"1m" help:"How often the job history is compared with the master's job cache. Default: 1m."`
}

func (g *Gateway) openJobs(ctx context.Context) (err error) {
	if g.settings.ReconcileEvery < 0 {
		return errors.New("--reconcile-every cannot be negative")
	}
	policy, err := g.openJobRetention(ctx)
	if err != nil {
		return err
	}
	peers := native.NewPeers(g.config)
	g.jobs, err = jobs.Open(ctx, jobs.Options{
		PeerMissedSince: peers.MissedSince,
		Link:            g.link,
		Config:          g.config,
		DB:              g.db,
		Cluster:         g.cluster,
		Secret:          g.secret,
		Log:             g.log,
		OnReturn:        g.recordReturn,
		CheckTarget:     g.checkTarget,
		Retention:       policy.Rule,
		RetentionNow:    g.clock.Now,
		ReconcileEvery:  g.settings.ReconcileEvery,
		Stopping:        g.stopping.Done(),
		BusRefusal:      g.bus.Refusal,
		Fleet:           func(ctx context.Context) (target.Fleet, error) { return g.fleet.Fleet(ctx) },
		OpenCache: func(viaMaster link.Reader) jobcache.Reader {
			g.jobCache = jobcache.Open(g.config, viaMaster)
			g.closers = append(g.closers, g.jobCache.Close)
			return g.jobCache
		},
	})
	if err != nil {
		return err
	}
	g.bus.AddListener(g.jobs.Listener())
	g.tasks = append(g.tasks, g.jobs.Run, peers.Run)
	g.leaderTasks = append(g.leaderTasks, g.jobs.Lead, g.jobs.DropValues)
	g.resources = append(g.resources, v1.Jobs{Service: g.jobs})
	g.checks = append(g.checks, handlers.Check{Name: "job_history", Run: g.checkHistory})
	if g.config.Current().InCluster() {
		g.checks = append(g.checks, handlers.Check{Name: "master_cluster", Run: peers.Check})
	}
	return nil
}

// checkHistory fails until the job cache has been read once, and whenever it cannot be read or written.
func (g *Gateway) checkHistory(context.Context) (string, error) {
	history := g.jobs.History()
	progress := fmt.Sprintf("read %d of %d jobs from the job cache, and skipped %d records",
		history.Read, history.Total, history.Skipped)
	switch {
	case history.Error != nil:
		return "", errors.New(*history.Error)
	case history.ReturnsUnstored:
		return "", errors.New("the master announced a return in the last minute that it did not store; " +
			"check the space and the inodes of its job cache")
	case history.ReconciledAt == nil:
		return "", errors.New("backfilling: " + progress)
	}
	return progress, nil
}
