package server

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/saltgate/saltgate/handlers"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// leaderLease is held by the one replica that runs the leader's tasks.
const leaderLease = "leader"

// ClusterSettings make the gateway one of several replicas.
type ClusterSettings struct {
	Redis   string `placeholder:"URL" help:"The Redis that replicas share, such as redis://:PASSWORD@HOST:6379/0; rediss:// for TLS, and ?master_name=NAME for Sentinel. It needs --database. Default: none, for one process."`
	RedisCA string `name:"redis-ca" placeholder:"FILE" help:"The certificates to trust for --redis, in PEM. Default: the system's."`
}

func (g *Gateway) openCluster(ctx context.Context) (err error) {
	g.tasks = append(g.tasks, func(ctx context.Context) { g.cluster.Lead(ctx, leaderLease, g.lead) })
	s := g.settings
	switch {
	case s.Redis == "" && s.RedisCA != "":
		return errors.New("--redis-ca needs --redis")
	case s.Redis == "":
		return nil
	}
	g.cluster, err = cluster.Open(ctx, cluster.Options{URL: s.Redis, CAFile: s.RedisCA, Log: g.log, Fitness: g.fitness})
	if err != nil {
		return fmt.Errorf("--redis: %w", err)
	}
	g.closers = append(g.closers, g.cluster.Close)
	g.tasks = append(g.tasks, g.cluster.Run)
	g.checks = append(g.checks, handlers.Check{Name: "redis", Run: g.checkRedis})
	return nil
}

// fitness ranks this replica as a leader. The native link is best, as salt-api loses some events and shows no change to
// a file.
func (g *Gateway) fitness() int {
	switch {
	case !g.bus.Connected():
		return 0
	case g.config.Current().Remote:
		return 1
	}
	return 2
}

// lead runs the leader's tasks for one term.
func (g *Gateway) lead(ctx context.Context) {
	var tasks sync.WaitGroup
	for _, task := range g.leaderTasks {
		tasks.Go(func() { task(ctx) })
	}
	<-ctx.Done()
	tasks.Wait()
}

func (g *Gateway) checkRedis(ctx context.Context) (string, error) {
	role := "follower"
	if g.cluster.Leads(leaderLease) {
		role = "leader"
	}
	return role, g.cluster.Ping(ctx)
}
