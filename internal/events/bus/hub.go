// Package bus shares one subscription to the master's bus among the services, which hear every
// event, and any number of streams, of which a slow one is dropped. Among replicas, streams read
// the leader's events through Redis. It depends on api, cluster, master, normalize and store.
package bus

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Bus is the part of a link that the hub needs.
type Bus interface {
	Listen(ctx context.Context, l link.Listener)
}

// Hub fans the bus out. It is safe for concurrent use.
type Hub struct {
	log *slog.Logger
	// heard holds what this process hears and publishes. Streams read streamed, which for one process is the same.
	heard, streamed *ring
	ids             ids
	connected       atomic.Bool
	dropped         atomic.Uint64
	// lastFailure is why the link last failed to hear the bus.
	lastFailure atomic.Pointer[error]

	// mu is held during each delivery, so that a new tap starts between two of them.
	mu       sync.Mutex
	taps     []link.Listener
	expected []*Expectation
	// down says that the present gap has been reported.
	down bool
}

// NewHub makes a hub, which is silent until Run.
func NewHub(log *slog.Logger) *Hub {
	r := &ring{expires: true}
	return &Hub{log: log, heard: r, streamed: r, ids: newIDs(randomKey())}
}

// Run listens to the bus until ctx ends, and then ends every subscription.
func (h *Hub) Run(ctx context.Context, bus Bus) {
	bus.Listen(ctx, feed{h})
	h.connected.Store(false)
	h.heard.close()
}

// Tap adds a listener that misses nothing from now on, and so must never block. If the bus is connected,
// it hears Connected at once. Taps hear an event in the order of their adding, and before any stream does.
func (h *Hub) Tap(l link.Listener) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.taps = append(h.taps, l)
	if h.Connected() {
		l.Connected()
	}
}

// Publish adds an event of saltgate's own, of about this many bytes, to the streams. Taps do not hear it, and may call this.
// On a replica that does not lead, no stream hears it either.
func (h *Hub) Publish(typed any, size int) { h.heard.add(&Message{Typed: typed, weight: size}) }

// Connected reports whether the bus is being heard.
func (h *Hub) Connected() bool { return h.connected.Load() }

// Refusal gives the reason, if the bus is not heard because saltgate has been refused it. Waiting does not mend that,
// and the text is safe to show.
func (h *Hub) Refusal() error {
	cause := h.lastFailure.Load()
	if h.Connected() || cause == nil || !errors.Is(*cause, api.MasterError) {
		return nil
	}
	return api.MasterUnavailable.Errorf("the master's event bus is not connected: %s", (*cause).Error())
}

// Deaf reports that streams do not hear the bus just now. A replica that has lost it may still get the leader's events.
func (h *Hub) Deaf() bool { return !h.Connected() && (h.streamed == h.heard || h.streamed.endsInGap()) }

// Listeners counts the open streams.
func (h *Hub) Listeners() int {
	h.streamed.mu.Lock()
	defer h.streamed.mu.Unlock()
	return h.streamed.readers
}

// Dropped counts the streams that have been ended for being too slow.
func (h *Hub) Dropped() uint64 { return h.dropped.Load() }

// feed is the hub as the link sees it.
type feed struct{ hub *Hub }

func (f feed) Connected() {
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log.Info("listening to the master's event bus")
	h.down = false
	for _, tap := range h.taps {
		tap.Connected()
	}
	h.connected.Store(true)
}

func (f feed) Event(e link.Event) {
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, tap := range h.taps {
		tap.Event(e)
	}
	m := &Message{Event: e}
	h.heard.add(m)
	h.meetExpectation(m)
}

func (f feed) Disconnected(cause error) {
	h := f.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastFailure.Store(&cause)
	if h.down {
		return
	}
	h.log.Warn("the master's event bus cannot be heard; trying again until it can", "error", cause)
	h.down = true
	h.connected.Store(false)
	for _, tap := range h.taps {
		tap.Disconnected(cause)
	}
	h.heard.add(&Message{Gap: api.GapBusLost})
}
