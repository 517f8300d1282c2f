package rollout

import (
	"context"
	"sync"
	"time"
)

const (
	topic = "rollouts"
	// pollInterval bounds the delay when another replica's notification is lost.
	pollInterval = 5 * time.Second
)

// HearReplicas learns of the changes that other replicas make, until ctx ends.
func (s *Service) HearReplicas(ctx context.Context) {
	s.Cluster.Subscribe(ctx, topic, func([]byte) { s.changes.announce() })
}

// announce tells of a change here and on every replica.
func (s *Service) announce(ctx context.Context) {
	s.changes.announce()
	_ = s.Cluster.Publish(context.WithoutCancel(ctx), topic, []byte("changed")) // The others also poll.
}

// changes wakes whoever waits for any rollout to change.
type changes struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// next gives a channel that closes at the next change. Take it before reading what may change.
func (c *changes) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = make(chan struct{})
	}
	return c.waiting
}

func (c *changes) announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting != nil {
		close(c.waiting)
		c.waiting = nil
	}
}

// awaitChange returns when it is time to look at the rollouts again, or ctx has ended.
func awaitChange(ctx context.Context, changed <-chan struct{}) {
	select {
	case <-changed:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}

// await returns when a rollout's record is ready, or with ctx's error.
func (s *Service) await(ctx context.Context, id string, ready func(record) bool) (record, error) {
	for {
		changed := s.changes.next()
		r, err := s.record(ctx, id)
		if err != nil || ready(r) {
			return r, err
		}
		awaitChange(ctx, changed)
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
	}
}
