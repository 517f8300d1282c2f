package events

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/internal/master"
)

// expectation is somebody's wait for an event that they fire.
type expectation struct {
	is    func(master.Event) bool
	heard chan *Message
}

// Expect gives the id of the next event that passes a quick test. An event meets at most one expectation.
// From now on events are kept, so that a stream can resume from the id. The caller must call done.
func (h *Hub) Expect(is func(master.Event) bool) (id <-chan string, done func()) {
	stream, _ := h.Resume("")
	e, found := &expectation{is, make(chan *Message, 1)}, make(chan string, 1)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer stream.Close()
		select {
		case <-ctx.Done():
		case heard := <-e.heard:
			if m := stream.find(ctx, heard); m != nil {
				found <- h.ID(m)
			}
		}
	}()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.expected = append(h.expected, e)
	return found, func() {
		cancel()
		h.mu.Lock()
		defer h.mu.Unlock()
		h.expected = slices.DeleteFunc(h.expected, func(other *expectation) bool { return other == e })
	}
}

func (h *Hub) meetExpectation(m *Message) {
	if i := slices.IndexFunc(h.expected, func(e *expectation) bool { return e.is(m.Event) }); i >= 0 {
		h.expected[i].heard <- m
		h.expected = slices.Delete(h.expected, i, i+1)
	}
}

// find waits for an event that this process has heard to come in the stream, where it may be the leader's copy.
func (s *Subscription) find(ctx context.Context, heard *Message) *Message {
	key := KeyOf(heard.Event)
	for {
		batch, err := s.Next(ctx)
		if err != nil {
			return nil
		}
		if i := slices.IndexFunc(batch, func(m *Message) bool { return m == heard || (m.key == key && key != "") }); i >= 0 {
			return batch[i]
		}
	}
}
