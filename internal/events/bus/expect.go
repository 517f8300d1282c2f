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
func (b *Bus) Expect(is func(link.Event) bool) *Expectation {
	e := &Expectation{is: is, heard: make(chan *Message, 1)}
	e.stream, _ = b.Resume("")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, e)
	return e
}

// ID waits for the event, and gives its id in the streams. It gives "" if ctx ends first.
func (e *Expectation) ID(ctx context.Context) string {
	var m *Message
	select {
	case m = <-e.heard:
	case <-ctx.Done():
	}
	b := e.stream.bus
	if m != nil && b.streamed != b.heard {
		m = e.stream.find(ctx, KeyOf(m.Event))
	}
	if m == nil {
		return ""
	}
	return b.ID(m)
}

// Close ends the wait.
func (e *Expectation) Close() {
	e.stream.Close()
	b := e.stream.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = slices.DeleteFunc(b.expected, func(other *Expectation) bool { return other == e })
}

func (b *Bus) meetExpectation(m *Message) {
	if i := slices.IndexFunc(b.expected, func(e *Expectation) bool { return e.is(m.Event) }); i >= 0 {
		b.expected[i].heard <- m
		b.expected = slices.Delete(b.expected, i, i+1)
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
