package cluster

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	renewEvery   = 500 * time.Millisecond
	presenceLife = 5 * time.Second
	// A replica that stops cleanly leaves the mark gone for goneLife.
	present, gone = "present", "gone"
	goneLife      = time.Minute
)

var started = time.Now()

func (c *Cluster) presenceKey(id string) string { return c.Key("replica:" + id) }

// Run keeps this replica present, and logs Redis's outages, until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	probe := context.WithValue(context.WithoutCancel(ctx), probing{}, true)
	for down := false; ctx.Err() == nil; Sleep(ctx, renewEvery) {
		err := c.client.SetArgs(probe, c.presenceKey(c.id), present, redis.SetArgs{TTL: presenceLife, Get: true}).Err()
		if err != nil {
			c.steadySince.Store(int64(time.Since(started)))
		}
		late, ok := errors.AsType[net.Error](err)
		c.guard.hung.Store(down && ok && late.Timeout())
		switch failed := err != nil && !errors.Is(err, redis.Nil); {
		case failed && !down:
			c.log.Error("Redis is not available; calls that need it get 503 until it is", "error", Cause(err))
			down = true
		case down && !failed:
			c.log.Info("Redis is available again")
			down = false
		}
	}
	c.client.Set(context.WithoutCancel(ctx), c.presenceKey(c.id), gone, goneLife) // If this fails, the presence runs out.
}

// Alive says whether the replica with this ID may still be running. After Redis has lost its data or been
// away, and after our own start, the others get the time to show themselves. For one process no other is alive.
func (c *Cluster) Alive(ctx context.Context, id string) (bool, error) {
	if c == nil || id == c.id {
		return id == c.ID(), nil
	}
	marks, err := c.client.MGet(ctx, c.presenceKey(id), c.presenceKey(c.id)).Result()
	if err != nil {
		return false, err
	}
	if marks[0] != nil {
		return marks[0] == present, nil
	}
	return marks[1] == nil || time.Since(started)-time.Duration(c.steadySince.Load()) < presenceLife, nil
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
