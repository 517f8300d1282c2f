// Package bus shares one subscription to the master's bus among the services, which hear every
// event, and any number of streams, of which a slow one is dropped. Among replicas, streams read
// the leader's events through Redis.
package bus

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Source is the part of a link that the bus needs.
type Source interface {
	Listen(ctx context.Context, l link.Listener)
}

// Bus hands the master's events to listeners and streams. It is safe for concurrent use.
type Bus struct {
	log *slog.Logger
	// heard holds what this process hears and publishes. Streams read streamed, which for one process is the same.
	heard, streamed *ring
	ids             ids
	connected       atomic.Bool
	dropped         atomic.Uint64
	// lastFailure is why the link last failed to hear the bus.
	lastFailure atomic.Pointer[error]

	// mu is held during each delivery, so that a new listener starts between two of them.
	mu        sync.Mutex
	listeners []link.Listener
	expected  []*Expectation
	// down says that the present gap has been reported.
	down bool
}

// New makes a bus, which is silent until Run.
func New(log *slog.Logger) *Bus {
	r := &ring{expires: true}
	return &Bus{log: log, heard: r, streamed: r, ids: newIDs(randomKey())}
}

// Run listens to the bus until ctx ends, and then ends every subscription.
func (b *Bus) Run(ctx context.Context, source Source) {
	source.Listen(ctx, feed{b})
	b.connected.Store(false)
	b.heard.close()
}

// AddListener adds a listener that misses nothing from now on, and so must never block. If the bus is connected,
// it hears Connected at once. Listeners hear an event in the order of their adding, and before any stream does.
func (b *Bus) AddListener(l link.Listener) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(b.listeners, l)
	if b.Connected() {
		l.Connected()
	}
}

// Publish adds an event of saltgate's own, of about this many bytes, to the streams. Listeners do not hear it, and
// may call this. On a replica that does not lead, no stream hears it either.
func (b *Bus) Publish(typed any, size int) { b.heard.add(&Message{Typed: typed, weight: size}) }

// Connected reports whether the bus is being heard.
func (b *Bus) Connected() bool { return b.connected.Load() }

// Refusal gives the reason, if the bus is not heard because saltgate has been refused it. Waiting does not mend that,
// and the text is safe to show.
func (b *Bus) Refusal() error {
	cause := b.lastFailure.Load()
	if b.Connected() || cause == nil || !errors.Is(*cause, api.MasterError) {
		return nil
	}
	return api.MasterUnavailable.Errorf("the master's event bus is not connected: %s", (*cause).Error())
}

// InGap reports that streams do not hear the bus just now. A replica that has lost it may still get the leader's events.
func (b *Bus) InGap() bool {
	return !b.Connected() && (b.streamed == b.heard || b.streamed.endsInGap())
}

// Streams counts the open streams.
func (b *Bus) Streams() int {
	b.streamed.mu.Lock()
	defer b.streamed.mu.Unlock()
	return b.streamed.readers
}

// Dropped counts the streams that have been ended for being too slow.
func (b *Bus) Dropped() uint64 { return b.dropped.Load() }

// feed is the link.Listener through which the source delivers to the bus.
type feed struct{ bus *Bus }

func (f feed) Connected() {
	b := f.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log.Info("listening to the master's event bus")
	b.down = false
	for _, listener := range b.listeners {
		listener.Connected()
	}
	b.connected.Store(true)
}

func (f feed) Event(e link.Event) {
	b := f.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, listener := range b.listeners {
		listener.Event(e)
	}
	m := &Message{Event: e}
	b.heard.add(m)
	b.meetExpectation(m)
}

func (f feed) Drained(at time.Time) {
	b := f.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, listener := range b.listeners {
		link.TellDrained(listener, at)
	}
}

func (f feed) Disconnected(cause error) {
	b := f.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastFailure.Store(&cause)
	if b.down {
		return
	}
	b.log.Warn("the master's event bus cannot be heard; trying again until it can", "error", cause)
	b.down = true
	b.connected.Store(false)
	for _, listener := range b.listeners {
		listener.Disconnected(cause)
	}
	b.heard.add(&Message{Gap: api.GapBusLost})
}
