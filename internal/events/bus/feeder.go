package bus

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

const (
	// maxRelayed is the size past which a message is replaced by a gap.
	maxRelayed = 16 << 20
	// sendBytes is the size at which the entries gathered so far are sent.
	sendBytes = 1 << 20
)

// Packer gives all that another replica needs of a message which will have this id, and the message's key.
type Packer func(m *Message, id string) (packed []byte, key Key)

// feeder is one term of a leader.
type feeder struct {
	*Relay
	sealer sealer
	last   position
	unsent []*redis.XAddArgs
	size   int
}

// Feed passes what this process hears and publishes on to all replicas, until ctx ends. Only the leader may call it.
// What came before the call is dropped, and a gap stands for it.
func (r *Relay) Feed(ctx context.Context, pack Packer) {
	cause := api.GapFailover
	for ctx.Err() == nil {
		err := r.feedTerm(ctx, pack, cause)
		cause = api.GapFailover
		if errors.Is(err, ErrTooSlow) {
			cause = api.GapOverload
		}
		cluster.Sleep(ctx, retryPause)
	}
}

func (r *Relay) feedTerm(ctx context.Context, pack Packer, cause api.GapCause) error {
	heard := r.bus.Subscribe()
	defer heard.Close()
	// A term is numbered by Redis's clock, so that it is above earlier terms even if Redis has lost its data.
	now, err := r.client.Time(ctx).Result()
	if err != nil {
		return err
	}
	term := max(uint64(now.UnixMilli()), r.bus.streamed.bounds().newest.term+1)
	f := &feeder{Relay: r, sealer: sealer{secret: r.secret}, last: position{term: term}}
	f.add(entry{At: time.Now(), Gap: cause})
	if err := f.send(ctx); err != nil {
		return err
	}
	// The last leader may have heard the bus a little earlier than we do, or told of a job that it had not stored yet.
	relayed := r.bus.streamed.keys()
	for {
		batch, err := heard.Next(ctx)
		if err != nil {
			return err
		}
		heard.discardRead()
		if err := f.forward(ctx, batch, pack, relayed); err != nil {
			return err
		}
	}
}

// forward sends a batch to Redis, except for the messages that an earlier leader has relayed.

func (f *feeder) forward(ctx context.Context, batch []*Message, pack Packer, relayed map[Key]bool) error {
	for _, m := range batch {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		e := entry{At: m.At, Gap: m.Gap}
		if m.Gap == "" {
			e.Packed, e.Key = pack(m, f.bus.ids.encode(position{f.last.term, f.last.number + 1}))
		}
		if relayed[e.Key] {
			continue
		}
		if len(e.Packed) > maxRelayed {
			e = entry{At: m.At, Gap: api.GapOverload}
		}
		f.add(e)
		if f.size >= sendBytes {
			if err := f.send(ctx); err != nil {
				return err
			}
		}
	}
	return f.send(ctx)
}

func (f *feeder) add(e entry) {
	f.last.number++
	sealed := f.sealer.seal(f.last, e)
	f.unsent = append(f.unsent, &redis.XAddArgs{Stream: f.key, ID: f.last.String(), Values: []any{entryField, sealed}})
	f.size += len(sealed)
}

// send tries until Redis has the entries, and then waits to read them back. Redis is trimmed to what the ring holds,
// so the ring's limits bound it too.
func (f *feeder) send(ctx context.Context) error {
	if len(f.unsent) == 0 {
		return nil
	}
	echo, _ := f.bus.subscribe(f.bus.streamed, "")
	defer echo.Close()
	for !f.write(ctx) {
		cluster.Sleep(ctx, retryPause)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	f.unsent = nil
	f.size = 0
	waiting, cancel := context.WithTimeout(ctx, cluster.Timeout)
	defer cancel()
	for echo.last.compare(f.last) < 0 {
		if _, err := echo.Next(waiting); err != nil {
			break // Redis has the entries, and waiting for them only paces the leader.
		}
	}
	if echo.last.term > f.last.term {
		return errors.New("a later term has begun")
	}
	return nil
}

// write reports whether Redis has all the unsent entries. It refuses one that it already has, which counts as done.
func (f *feeder) write(ctx context.Context) (done bool) {
	pipe := f.client.Pipeline()
	for _, args := range f.unsent {
		pipe.XAdd(ctx, args)
	}
	dropped := f.bus.streamed.bounds().dropped
	pipe.XTrimMinID(ctx, f.key, position{dropped.term, dropped.number + 1}.String())
	results, _ := pipe.Exec(ctx) // Each result has its own error.
	for _, result := range results {
		if err := result.Err(); err != nil && !redis.HasErrorPrefix(err, "The ID specified in XADD is equal or smaller") {
			return false
		}
	}
	return true
}
