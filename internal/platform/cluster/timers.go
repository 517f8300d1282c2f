package cluster

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Timers are named countdowns, of which rate limits are made. One that has run out takes no room.
type Timers interface {
	// Left gives the time that a timer has to run, or zero.
	Left(ctx context.Context, name string) (time.Duration, error)
	// Extend adds to it.
	Extend(ctx context.Context, name string, by time.Duration) error
}

// Timers gives the timers of one kind: in Redis, where their names can be read, or for one process new ones in memory.
func (c *Cluster) Timers(kind string) Timers {
	if c == nil {
		return &memoryTimers{ends: map[string]time.Time{}}
	}
	return redisTimers{c.client, c.Key(kind + ":")}
}

type redisTimers struct {
	client *redis.Client
	prefix string
}

var extendScript = redis.NewScript(`
local left = math.max(redis.call('PTTL', KEYS[1]), 0)
return redis.call('SET', KEYS[1], '', 'PX', left + ARGV[1])`)

func (t redisTimers) Left(ctx context.Context, name string) (time.Duration, error) {
	left, err := t.client.PTTL(ctx, t.prefix+name).Result()
	return max(left, 0), err
}

func (t redisTimers) Extend(ctx context.Context, name string, by time.Duration) error {
	return extendScript.Run(ctx, t.client, []string{t.prefix + name}, by.Milliseconds()).Err()
}

type memoryTimers struct {
	mu   sync.Mutex
	ends map[string]time.Time
	// swept is how many were left when those that had run out were last removed.
	swept int
}

func (t *memoryTimers) Left(_ context.Context, name string) (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(time.Until(t.ends[name]), 0), nil
}

func (t *memoryTimers) Extend(_ context.Context, name string, by time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if len(t.ends) > 2*t.swept {
		maps.DeleteFunc(t.ends, func(_ string, end time.Time) bool { return end.Before(now) })
		t.swept = len(t.ends)
	}
	t.ends[name] = now.Add(max(t.ends[name].Sub(now), 0) + by)
	return nil
}
