// Package cluster is what replicas share through Redis: leases, messages and timers.
// A nil *Cluster stands for one process, which leads at once and has nobody to tell. It depends only on api and certs.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"

	"github.com/redis/go-redis/v9"
)

const keyPrefix = "saltgate:"

// Options say how Redis is reached. URL and Log are required.
type Options struct {
	// URL starts with redis:// or rediss://. With the parameter master_name it names Sentinels.
	URL string
	// CAFile holds the certificates to trust, in place of the system's.
	CAFile string
	Log    *slog.Logger
	// Fitness says how good a leader this replica would make just now, from 0 up. It gives way to one that is fitter.
	// If it is nil, the replica's is 0.
	Fitness func() int
}

// Cluster is one replica's connection to the others. It is safe for concurrent use.
type Cluster struct {
	id      string
	client  *redis.Client
	log     *slog.Logger
	fitness func() int
	breaker breaker
	// leading holds the names of the leases that this replica has.
	leading sync.Map
}

// Open connects, and fails if Redis does not answer.
func Open(ctx context.Context, o Options) (*Cluster, error) {
	client, err := newClient(o)
	if err != nil {
		return nil, err
	}
	c := &Cluster{id: rand.Text()[:16], client: client, log: o.Log, fitness: o.Fitness}
	if c.fitness == nil {
		c.fitness = func() int { return 0 }
	}
	if err := client.Ping(ctx).Err(); err != nil {
		_ = client.Close() // The first error is the one to report.
		return nil, fmt.Errorf("cannot use Redis: %w", err)
	}
	client.AddHook(&c.breaker)
	return c, nil
}

// Close ends the connections.
func (c *Cluster) Close() error { return c.client.Close() }

// Client gives Redis itself. It never sends a command twice, and each of its errors but redis.Nil
// is an api.Unavailable that comes within Timeout.
func (c *Cluster) Client() *redis.Client { return c.client }

// Key gives the name in Redis of one of saltgate's keys.
func (c *Cluster) Key(name string) string { return keyPrefix + name }

// Ping fails if Redis does not answer. One process needs none.
func (c *Cluster) Ping(ctx context.Context) error {
	if c == nil {
		return nil
	}
	return c.client.Ping(ctx).Err()
}

// Connections counts the connections made so far. Redis cannot restart or fail over without a new one, so as long
// as the count is unchanged, Redis has not gone back to an older state.
func (c *Cluster) Connections() uint64 { return c.breaker.dials.Load() }
