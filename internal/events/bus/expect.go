package bus

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/internal/salt/link"
)

// Expectation is somebody's wait for an event that they fire.
type Expectation struct {
	is     func(link.Event) bool
	heard  chan *Message
	stream *Subscription
}

// Expect looks for the next event that passes a quick test. An event meets at most one expectation.
// From now on events are kept, so that a stream can resume from its id. The caller must Close the expectation.
func (h *Hub) Expect(is func(link.Event) bool) *Expectation {
	e := &Expectation{is: is, heard: make(chan *Message, 1)}
	e.stream, _ = h.Resume("")
	h.mu.Lock()
	defer h.mu.Unlock()
	h.expected = append(h.expected, e)
	return e
}

// ID waits for the event, and gives its id in the streams. It gives "" if ctx ends first.
func (e *Expectation) ID(ctx context.Context) string {
	var m *Message
	select {
	case m = <-e.heard:
	case <-ctx.Done():
	}
	h := e.stream.hub
	if m != nil && h.streamed != h.heard {
		m = e.stream.find(ctx, KeyOf(m.Event))
	}
	if m == nil {
		return ""
	}
	return h.ID(m)
}

// Close ends the wait.
func (e *Expectation) Close() {
	e.stream.Close()
	h := e.stream.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	h.expected = slices.DeleteFunc(h.expected, func(other *Expectation) bool { return other == e })
}

func (h *Hub) meetExpectation(m *Message) {
	if i := slices.IndexFunc(h.expected, func(e *Expectation) bool { return e.is(m.Event) }); i >= 0 {
		h.expected[i].heard <- m
		h.expected = slices.Delete(h.expected, i, i+1)
	}
}

// find waits for the leader's copy of an event.
func (s *Subscription) find(ctx context.Context, key Key) *Message {
	for {
		batch, err := s.Next(ctx)
		if err != nil {
			return nil
		}
		if i := slices.IndexFunc(batch, func(m *Message) bool { return m.key == key && key != "" }); i >= 0 {
			return batch[i]
		}
	}
}
