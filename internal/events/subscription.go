package events

import (
	"container/list"
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
)

// maxBatch bounds what a stream holds on to while it writes.
const maxBatch = 64

// Subscription is one stream's position. One goroutine at a time may use it.
type Subscription struct {
	hub *Hub

	// The ring's lock guards the rest.
	position uint64
	closed   bool
	// place is the stream's among those that wait, if it does. woken is closed at its turn.
	place *list.Element
	woken chan struct{}
}

// Subscribe starts a stream at the next event. The caller must Close it.
func (h *Hub) Subscribe() *Subscription {
	s, _ := h.Resume("")
	return s
}

// Resume starts a stream after the message with this id. If it cannot, it starts at the next event and says why.
// The caller must Close it.
func (h *Hub) Resume(id string) (s *Subscription, gap api.GapCause) {
	position, known := h.ids.decode(id)
	r := h.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readers++
	s = &Subscription{hub: h, position: r.next}
	switch {
	case id == "":
	case !known:
		gap = api.GapUnknownID
	case position < r.first:
		gap = api.GapTooOld
	default:
		s.position = position
	}
	return s, gap
}

// ID is the id from which to resume after all that Next has given.
func (s *Subscription) ID() string { return s.hub.ids.encode(s.position) }

// Next waits for messages, and gives one or more in order. After ErrTooSlow or ErrClosed nothing more comes.
// After ctx's own error the stream goes on where it was, so a deadline can time a heartbeat.
func (s *Subscription) Next(ctx context.Context) ([]*Message, error) {
	r := s.hub.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	for s.position == r.next && !r.closed && ctx.Err() == nil {
		s.place, s.woken = r.waiting.PushBack(s), make(chan struct{})
		r.mu.Unlock()
		select {
		case <-s.woken:
		case <-ctx.Done():
		}
		r.mu.Lock()
		s.stopWaiting()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.position < r.first:
		s.hub.dropped.Add(1)
		return nil, ErrTooSlow
	case s.position == r.next:
		return nil, ErrClosed
	}
	batch := make([]*Message, min(r.next-s.position, maxBatch))
	for i := range batch {
		batch[i] = r.slots[s.position%MaxLagEvents]
		s.position++
	}
	return batch, nil
}

func (s *Subscription) stopWaiting() {
	if s.place != nil {
		s.hub.ring.waiting.Remove(s.place)
		s.place = nil
	}
}

// Close ends the subscription.
func (s *Subscription) Close() {
	r := s.hub.ring
	r.mu.Lock()
	defer r.mu.Unlock()
	if !s.closed {
		s.closed, r.keepUntil = true, time.Now().Add(linger)
		r.readers--
	}
}
