package bus

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// maxRead is how many entries are asked for at once. After a failure it is one, and doubles, as they may be large.
	maxRead    = 512
	retryPause = 100 * time.Millisecond
)

// Relay carries the streams' messages through a Redis stream. The leader feeds it, and every replica, the leader too,
// copies it into its own ring, which its streams read.
//
// An entry's id is its position, which the leader chooses. So sending one again does no harm, Redis refuses those of
// an earlier leader, and a reader can tell whether any is missing.
type Relay struct {
	bus    *Bus
	client *redis.Client
	key    string
	secret store.Secret
}

// Share makes the bus's streams read what the leader feeds to Redis, and reads what is there. It must be called before
// any stream starts.
func (b *Bus) Share(ctx context.Context, c *cluster.Cluster, secret store.Secret) (*Relay, error) {
	key, err := secret.Key("event ids")
	if err != nil {
		return nil, err
	}
	b.ids = newIDs(key)
	b.streamed = &ring{}
	r := &Relay{bus: b, client: c.Client(), key: c.Key("events"), secret: secret}
	opener := &sealer{secret: secret}
	for {
		count, err := r.read(ctx, opener, maxBatch, -1)
		if err != nil || count < maxBatch {
			return r, err
		}
	}
}

// Follow copies the Redis stream until ctx ends, and then ends every stream.
func (r *Relay) Follow(ctx context.Context) {
	defer r.bus.streamed.close()
	opener := &sealer{secret: r.secret}
	count := maxRead
	failing := false
	for ctx.Err() == nil {
		if _, err := r.read(ctx, opener, count, cluster.Timeout/4); err == nil {
			count = min(2*count, maxRead)
			failing = false
			continue
		}
		if !failing && ctx.Err() == nil {
			r.bus.streamed.markGap(r.bus.streamed.bounds().newest)
		}
		count = 1
		failing = true
		cluster.Sleep(ctx, retryPause)
	}
}

// read copies the entries that follow the ring's newest. If there are none it waits, unless wait is negative.
func (r *Relay) read(ctx context.Context, opener *sealer, count int, wait time.Duration) (int, error) {
	ring := r.bus.streamed
	last := ring.bounds().newest
	args := &redis.XReadArgs{Streams: []string{r.key, last.String()}, Count: int64(count), Block: wait}
	found, err := r.client.XRead(ctx, args).Result()
	if errors.Is(err, redis.Nil) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for _, stored := range found[0].Messages {
		m := opener.open(stored)
		// A term's first entry is a gap itself.
		before := position{m.position.term, m.position.number - 1}
		if m.position.number > 1 && before != last {
			ring.markGap(before)
		}
		ring.put(m)
		last = m.position
	}
	return len(found[0].Messages), nil
}

// markGap adds a gap that only this replica has.
func (r *ring) markGap(at position) {
	r.put(&Message{Gap: api.GapFailover, At: time.Now(), position: at})
}

// Started says that some leader has fed the stream.
func (r *Relay) Started() bool { return r.bus.streamed.bounds().newest != position{} }
