package events

import (
	"context"
	"errors"
	"sync"
)

// A stream is dropped when it falls behind the bus by more than either of these.
const (
	MaxLagEvents = 1 << 15
	MaxLagBytes  = 64 << 20
)

// maxBatch bounds what a stream holds on to while it writes.
const maxBatch = 64

// The ends of a subscription.
var (
	ErrTooSlow = errors.New("the stream fell too far behind the event bus")
	ErrClosed  = errors.New("the stream is closed")
)

// ring holds the latest messages once, however many streams read them. Each stream is only a position in it.
type ring struct {
	mu    sync.RWMutex
	slots [MaxLagEvents]*Message
	// The messages held are numbered from first up to, but not including, next.
	first, next uint64
	weight      int
	readers     int
	closed      bool
	// grown is closed and replaced at each change.
	grown chan struct{}
}

func newRing() *ring { return &ring{grown: make(chan struct{})} }

func (r *ring) add(m *Message) {
	r.mu.Lock()
	if r.readers == 0 {
		r.mu.Unlock()
		return
	}
	m.weight = len(m.Tag) + weigh(m.Data)
	for r.first < r.next && (r.next-r.first == MaxLagEvents || r.weight+m.weight > MaxLagBytes) {
		r.dropOldest()
	}
	r.slots[r.next%MaxLagEvents] = m
	r.next++
	r.weight += m.weight
	r.unlockAndWake()
}

func (r *ring) dropOldest() {
	slot := &r.slots[r.first%MaxLagEvents]
	r.weight -= (*slot).weight
	*slot = nil
	r.first++
}

func (r *ring) close() {
	r.mu.Lock()
	r.closed = true
	r.unlockAndWake()
}

func (r *ring) unlockAndWake() {
	grown := r.grown
	r.grown = make(chan struct{})
	r.mu.Unlock()
	close(grown)
}

// Subscription is one stream's position. One goroutine at a time may call Next.
type Subscription struct {
	ring     *ring
	position uint64
	release  sync.Once
}

// Subscribe starts a stream at the next event. The caller must Close it.
func (h *Hub) Subscribe() *Subscription {
	r := h.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readers++
	return &Subscription{ring: r, position: r.next}
}

// Next waits for messages, and gives one or more in order. After ErrTooSlow or ErrClosed nothing more comes.
// After ctx's own error the stream goes on where it was, so a deadline can time a heartbeat.
func (s *Subscription) Next(ctx context.Context) ([]*Message, error) {
	for ctx.Err() == nil {
		batch, grown, err := s.read()
		if err != nil || len(batch) > 0 {
			return batch, err
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (s *Subscription) read() (batch []*Message, grown <-chan struct{}, err error) {
	r := s.ring
	r.mu.RLock()
	defer r.mu.RUnlock()
	switch {
	case s.position < r.first:
		return nil, nil, ErrTooSlow
	case s.position == r.next && r.closed:
		return nil, nil, ErrClosed
	}
	batch = make([]*Message, min(r.next-s.position, maxBatch))
	for i := range batch {
		batch[i] = r.slots[s.position%MaxLagEvents]
		s.position++
	}
	return batch, r.grown, nil
}

// Close ends the subscription. When the last one ends, no event stays in memory.
func (s *Subscription) Close() {
	s.release.Do(func() {
		r := s.ring
		r.mu.Lock()
		defer r.mu.Unlock()
		r.readers--
		for r.readers == 0 && r.first < r.next {
			r.dropOldest()
		}
	})
}
