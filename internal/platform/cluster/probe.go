package cluster

import (
	"context"
	"errors"
	"net"
	"time"
)

// probeTTL is how long the key of a probe lasts. Nothing reads it.
const probeTTL = time.Second

// Run logs Redis's outages, and spares other calls the wait while it hangs, until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	probe := context.WithValue(context.WithoutCancel(ctx), probing{}, true)
	down := false
	for ctx.Err() == nil {
		// The probe writes, as a Redis that is full or has become a standby still answers a ping.
		err := c.client.Set(probe, c.Key("probe"), "", probeTTL).Err()
		netErr, ok := errors.AsType[net.Error](err)
		c.breaker.hung.Store(down && ok && netErr.Timeout())
		switch {
		case err != nil && !down:
			c.log.Error("Redis is not available; calls that need it get 503 until it is", "error", Cause(err))
		case err == nil && down:
			c.log.Info("Redis is available again")
		}
		down = err != nil
		Sleep(ctx, renewEvery)
	}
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
