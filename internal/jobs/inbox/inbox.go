// Package inbox queues the bus's events about jobs, in bounded memory, and hands them to one receiver in order.
// It holds back a return for a moment, until the master has stored it, and knows when events were missed.
package inbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// Receiver takes what an inbox hands on. Its methods are called one at a time, and the inbox waits for each.
type Receiver interface {
	// Receive takes an event, with what the job cache shows of it if it is a return.
	Receive(e link.Event, storage Storage)
	// Tick says that every event which reached saltgate before this time has been handed on.
	Tick(at time.Time)
	// Overflowed says that events were dropped at this point, because the inbox was full.
	Overflowed()
	// Knows reports whether a job surely exists. If the job cache lacks such a job altogether, its returns are believed.
	Knows(jid string) bool
}

// Storage says what the master has done with a return.
type Storage int

// The kinds of storage.
const (
	// Believed is for a return that the master has stored or cannot be asked about, and for any other event.
	Believed Storage = iota
	// NotKept is for a return whose job's sender told the master to store none.
	NotKept
	// Unstored is for a return that the master should have stored by now. Either it cannot, or the event is forged.
	// If it stores the return after all, that is handed on again.
	Unstored
)

// Inbox is a link.DrainListener. It is safe for concurrent use.
type Inbox struct {
	queue *queue
	// unconfirmed belongs to Run.
	unconfirmed  *unconfirmed
	epochChanged wake.Signal

	mu    sync.Mutex
	state State
}

// State tells how well the bus has been heard.
type State struct {
	// Epoch names a stretch of time in which no event was missed. It starts at 1.
	Epoch     uint64
	Connected bool
	// Since is when Connected last changed.
	Since time.Time
	// EverLost says that the bus has been lost since the start.
	EverLost bool
}

// LostSince reports whether the bus has been down at any moment after a time.
func (s State) LostSince(t time.Time) bool { return s.EverLost && (!s.Connected || s.Since.After(t)) }

// New makes an inbox that is not connected. It needs Run.
func New(source *config.Source, log *slog.Logger) *Inbox {
	return &Inbox{
		queue:        newQueue(),
		unconfirmed:  newUnconfirmed(source, log),
		epochChanged: wake.NewSignal(),
		state:        State{Epoch: 1, Since: time.Now()},
	}
}

// Connected implements link.Listener.
func (in *Inbox) Connected() { in.SetConnected(true) }

// Disconnected implements link.Listener.
func (in *Inbox) Disconnected(error) { in.SetConnected(false) }

// SetConnected starts a new epoch.
func (in *Inbox) SetConnected(connected bool) {
	in.mu.Lock()
	in.state.Connected = connected
	in.state.Since = time.Now()
	in.state.EverLost = in.state.EverLost || !connected
	in.state.Epoch++
	in.mu.Unlock()
	in.epochChanged.Raise()
}

// Miss records that events may have been lost, by starting a new epoch.
func (in *Inbox) Miss() {
	in.mu.Lock()
	in.state.Epoch++
	in.mu.Unlock()
	in.epochChanged.Raise()
}

// State gives the present state.
func (in *Inbox) State() State {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.state
}

// EpochChanged wakes one receiver after each change of the epoch.
func (in *Inbox) EpochChanged() <-chan struct{} { return in.epochChanged }

// Len counts the events that wait.
func (in *Inbox) Len() int { return in.queue.countEvents() }

// Event implements link.Listener. While the inbox is full it waits up to a second, and then drops events.
func (in *Inbox) Event(e link.Event) {
	if !normalize.MayTellOfJob(e.Tag, e.Data) {
		return
	}
	if !in.queue.pushEvent(e) {
		in.Miss()
	}
}

// Drained implements link.DrainListener. It queues a tick behind the events so far.
func (in *Inbox) Drained(at time.Time) { in.queue.pushTick(at) }

// CaughtUp gives a channel that is closed once the events so far have been handed on or held back.
func (in *Inbox) CaughtUp() <-chan struct{} { return in.queue.reached() }

// Run hands the events to the receiver until ctx ends.
func (in *Inbox) Run(ctx context.Context, r Receiver) {
	for ctx.Err() == nil {
		in.unconfirmed.recheck(r)
		next, ok := in.queue.pop()
		if ok {
			in.handOn(next, r)
			in.queue.markDone()
			continue
		}
		select {
		case <-in.queue.arrived:
		case <-in.unconfirmed.nextCheck():
		case <-ctx.Done():
		}
	}
}

func (in *Inbox) handOn(next item, r Receiver) {
	switch next.kind {
	case eventItem:
		in.unconfirmed.examine(next.event, r)
	case tickItem:
		r.Tick(next.at)
	case overflowItem:
		r.Overflowed()
	}
}
