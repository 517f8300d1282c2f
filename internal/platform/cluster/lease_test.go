//go:build external

package cluster_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// contest is replicas that compete for one lease. It fails the test if one starts work before the last was told to stop.
type contest struct {
	t        *testing.T
	mu       sync.Mutex
	holder   *contestant
	holding  context.Context
	handover int
}

type contestant struct {
	*cluster.Cluster
	unfit atomic.Bool
	stop  func()
}

func (c *contest) join(o cluster.Options) *contestant {
	r := &contestant{}
	o.Fitness = func() int {
		if r.unfit.Load() {
			return 0
		}
		return 1
	}
	r.Cluster = open(c.t, o)
	r.stop = background(c.t, func(ctx context.Context) {
		r.Lead(ctx, "test", func(ctx context.Context) {
			c.mu.Lock()
			if c.holding != nil && c.holding.Err() == nil {
				c.t.Error("two replicas lead at once")
			}
			c.holder, c.holding = r, ctx
			c.handover++
			c.mu.Unlock()
			<-ctx.Done()
		})
	})
	return r
}

// now gives the leader, if there is one, and the number of terms so far.
func (c *contest) now() (*contestant, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holding == nil || c.holding.Err() != nil {
		return nil, c.handover
	}
	return c.holder, c.handover
}

func (c *contest) await(what string, done func(leader *contestant, terms int) bool) {
	c.t.Helper()
	testkit.Eventually(c.t, what, func() bool { return done(c.now()) })
}

// startContest gives a leader and a follower.
func startContest(t *testing.T, o cluster.Options) (c *contest, leader, follower *contestant) {
	c = &contest{t: t}
	leader = c.join(o)
	c.await("the first leader", func(now *contestant, _ int) bool { return now == leader })
	return c, leader, c.join(o)
}

func TestTheLeasePassesOn(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*contestant){
		"after a clean stop":       func(r *contestant) { r.stop() },
		"from one that is cut off": func(r *contestant) { _ = r.Close() },
		"from one that is not fit": func(r *contestant) { r.unfit.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, leader, follower := startContest(t, cluster.Options{URL: servertest.StartRedis(t).URL})
			lose(leader)
			c.await("the follower to lead", func(now *contestant, _ int) bool {
				return now == follower && follower.Leads("test")
			})
		})
	}
}

func TestACleanStopReleasesTheLeaseEvenToAnUnfitReplica(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	c, leader, follower := startContest(t, cluster.Options{URL: server.URL})
	follower.stop()
	leader.stop()
	lease := server.Client.Get(t.Context(), "saltgate:lease:test").Val()
	if lease[len(lease)-5:] != " - 0;" || leader.Leads("test") {
		t.Errorf("the lease is still held: %q", lease)
	}
	last := c.join(cluster.Options{URL: server.URL})
	last.unfit.Store(true)
	c.await("the only replica to lead", func(now *contestant, _ int) bool { return now == last })
}

func TestThereIsOneLeaderWhenRedisLosesTheLease(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	c, _, _ := startContest(t, cluster.Options{URL: server.URL})
	testkit.Check(t, server.Client.Save(t.Context()).Err())
	for name, lose := range map[string]func(){
		"a flush":                  func() { server.Client.FlushAll(t.Context()) },
		"an older, released lease": func() { server.Client.Set(t.Context(), "saltgate:lease:test", "0 - 0;", 0) },
	} {
		_, before := c.now()
		lose()
		c.await("a new term after "+name, func(now *contestant, terms int) bool { return now != nil && terms > before })
	}
	_, before := c.now()
	server.Stop()
	server.Start(t)
	c.await("a new term after an older snapshot", func(now *contestant, terms int) bool {
		return now != nil && terms > before
	})
}
