package bus

import (
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
)

// maxBatch bounds what a stream holds on to while it writes.
const maxBatch = 64

// Subscription is one stream's cursor in a ring. One goroutine at a time may use it.
type Subscription struct {
	bus  *Bus
	ring *ring
	// last is the position of the last message given. It is ahead of the ring if another replica gave that.
	last  position
	ahead bool

	// The ring's lock guards the rest.
	slot   uint64
	closed bool
	// waiter is the stream's element of queue, or nil. woken is closed when it is the stream's turn to read.
	queue  *list.List
	waiter *list.Element
	woken  chan struct{}
	group  *group
}

// Subscribe starts at the next event that this process hears or publishes. The caller must Close it.
func (b *Bus) Subscribe() *Subscription {
	s, _ := b.subscribe(b.heard, "")
	return s
}

// Resume starts a stream after the message with this id or, without one, at the next. If it cannot, it starts at
// the next and says why. The caller must Close it.
func (b *Bus) Resume(id string) (*Subscription, api.GapCause) { return b.subscribe(b.streamed, id) }

// subscribe starts after the position that id names, whether or not the ring has that very message. If messages are
// missing there, the ring holds a gap in their place, which the stream reads first.
func (b *Bus) subscribe(r *ring, id string) (s *Subscription, gap api.GapCause) {
	wanted, known := b.ids.decode(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readers++
	s = &Subscription{bus: b, ring: r, last: r.newest, slot: r.next()}
	switch {
	case id == "":
	case !known:
		gap = api.GapUnknownID
	case wanted.compare(r.dropped) < 0:
		gap = api.GapTooOld
	default:
		s.last = wanted
		s.ahead = wanted.compare(r.newest) > 0
		s.slot = r.slotAfter(wanted)
	}
	return s, gap
}

// ID is the id from which to resume after all that Next has given.
func (s *Subscription) ID() string { return s.bus.ids.encode(s.last) }

// Next waits for messages, and gives one or more in order. After ErrTooSlow or ErrClosed nothing more comes.
// After ctx's own error the stream goes on where it was, so a deadline can time a heartbeat.
func (s *Subscription) Next(ctx context.Context) (batch []*Message, err error) {
	for len(batch) == 0 {
		batch, err = s.take(ctx)
		if err != nil {
			return nil, err
		}
		if s.ahead {
			batch = slices.DeleteFunc(batch, func(m *Message) bool { return m.position.compare(s.last) <= 0 })
		}
	}
	for i, m := range batch {
		batch[i] = m.decompress()
	}
	s.last = batch[len(batch)-1].position
	s.ahead = false
	return batch, nil
}

func (s *Subscription) take(ctx context.Context) ([]*Message, error) {
	r := s.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	s.leaveGroup()
	switch {
	case r.closed:
	case s.slot == r.next():
		s.waitIn(ctx, &r.idle)
	case r.readers > groupSize():
		s.waitIn(ctx, &r.ready)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.slot < r.first:
		s.bus.dropped.Add(1)
		return nil, ErrTooSlow
	case s.slot == r.next():
		return nil, ErrClosed
	}
	batch := make([]*Message, min(r.next()-s.slot, maxBatch))
	for i := range batch {
		batch[i] = r.at(s.slot)
		s.slot++
	}
	return batch, nil
}

// discardRead drops the messages that this stream has read, unless the ring has another reader, who may not have.
func (s *Subscription) discardRead() {
	s.ring.mu.Lock()
	defer s.ring.mu.Unlock()
	for s.ring.readers == 1 && s.ring.first < s.slot {
		s.ring.dropOldest()
	}
}

// waitIn lets go of the ring's lock until it is the stream's turn to read, or ctx ends.
func (s *Subscription) waitIn(ctx context.Context, queue *list.List) {
	r := s.ring
	s.moveTo(queue)
	s.woken = make(chan struct{})
	r.startWaking()
	r.mu.Unlock()
	select {
	case <-s.woken:
	case <-ctx.Done():
	}
	r.mu.Lock()
	s.stopWaiting()
}

func (s *Subscription) moveTo(queue *list.List) {
	s.stopWaiting()
	s.queue = queue
	s.waiter = queue.PushBack(s)
}

func (s *Subscription) stopWaiting() {
	if s.waiter != nil {
		s.queue.Remove(s.waiter)
		s.waiter = nil
	}
}

// Close ends the subscription.
func (s *Subscription) Close() {
	r := s.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	if !s.closed {
		s.closed = true
		r.keepUntil = time.Now().Add(linger)
		r.readers--
		r.scheduleCompaction()
		s.leaveGroup()
	}
}
