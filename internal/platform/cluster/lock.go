package cluster

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// lockLife is how long a lock outlives a holder that has died.
	lockLife  = 3 * time.Second
	lockPause = 10 * time.Millisecond
)

// keepScript gives a lock a new life, if it is still its holder's. A life of 0 removes it.
var keepScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return 0`)

// Lock waits until no other replica works on a name. Redis may lose a lock, so it orders work and proves nothing.
// For one process it does nothing.
func (c *Cluster) Lock(ctx context.Context, name string) (release func(), err error) {
	if c == nil {
		return func() {}, nil
	}
	key, mine := c.Key("lock:"+name), rand.Text()
	for {
		taken, err := c.client.SetNX(ctx, key, mine, lockLife).Result()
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
	keep := func(life time.Duration) {
		keepScript.Run(context.WithoutCancel(ctx), c.client, []string{key}, mine, life.Milliseconds())
	}
	holding, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for Sleep(holding, renewEvery); holding.Err() == nil; Sleep(holding, renewEvery) {
			keep(lockLife)
		}
	}()
	return func() { stop(); keep(0) }, nil
}
