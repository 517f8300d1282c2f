package bus

import (
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Message is one item of a stream. All streams share it, and none may change it.
// Its event is as Salt sent it, and may hold secrets.
type Message struct {
	link.Event
	// Gap, if set, says why events may be missing here. Such a message has no event.
	Gap api.GapCause
	// Typed is what was given to Publish. Such a message has no event either.
	Typed any
	// Packed is what a Packer made of the message, if it came through Redis. It then has neither Event nor Typed.
	Packed []byte
	// At is when the message was added.
	At time.Time

	position position
	key      Key
	weight   int
	views    sync.Map
	// compressed is set only on the copy that the ring keeps of an old message.
	compressed *compressed
}

// View is something worked out from a message, such as its encoding, that every stream needs alike.
type View[T any] struct {
	compute func(*Message) T
}

// NewView makes a view. Make each one once, and share it among the streams.
func NewView[T any](compute func(*Message) T) *View[T] {
	return &View[T]{compute}
}

// Of gives the view of a message. It is computed once, by the first stream that asks, so the bus never waits for it.
func (v *View[T]) Of(m *Message) T {
	once, ok := m.views.Load(v)
	if !ok {
		once, _ = m.views.LoadOrStore(v, sync.OnceValue(func() T { return v.compute(m) }))
	}
	return once.(func() T)()
}
