package cluster

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// lockTTL is how long a lock outlives a holder that has died.
	lockTTL   = 3 * time.Second
	lockPause = 10 * time.Millisecond
)

// expireScript sets a lock's time to live, if it still has the same owner. A time of 0 removes it.
var expireScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return 0`)

// Lock waits until no other replica works on a name. Redis may lose a lock, so use it only to
// avoid duplicate work, never for correctness.
// For one process it does nothing.
func (c *Cluster) Lock(ctx context.Context, name string) (release func(), err error) {
	if c == nil {
		return func() {}, nil
	}
	key, owner := c.Key("lock:"+name), rand.Text()
	for {
		taken, err := c.client.SetNX(ctx, key, owner, lockTTL).Result()
		if err != nil {
			return nil, err
		}
		if taken {
			break
		}
		Sleep(ctx, lockPause)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	// Where one of these calls fails, the lock runs out.
	setTTL := func(ttl time.Duration) {
		expireScript.Run(context.WithoutCancel(ctx), c.client, []string{key}, owner, ttl.Milliseconds())
	}
	holding, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for Sleep(holding, renewEvery) {
			setTTL(lockTTL)
		}
	}()
	return func() {
		stop()
		setTTL(0)
	}, nil
}
