// Package inbox queues the bus's events about jobs, in bounded memory. It holds back a return until the master has
// stored it, and knows when events were missed. It depends on config, master, returner and normalize.
package inbox

import (
	"context"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// Inbox is a master.Listener. It is safe for concurrent use, except as Take says.
type Inbox struct {
	queue       *queue
	unconfirmed *unconfirmed
	// arrived is raised when there may be something to take, and changed when the epoch changes.
	arrived, changed wake.Signal
	// sending counts the callers of Sending that are not done.
	sending atomic.Int32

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
	// FullAt is when the inbox was last found full. Events may then have waited in the master, for any length of time.
	FullAt time.Time
}

// New makes an inbox that is not connected.
func New(source *config.Source, log *slog.Logger) *Inbox {
	arrived := wake.NewSignal()
	return &Inbox{
		queue: newQueue(arrived), unconfirmed: newUnconfirmed(source, log, arrived),
		arrived: arrived, changed: wake.NewSignal(), state: State{Epoch: 1, Since: time.Now()},
	}
}

// Connected implements master.Listener.
func (in *Inbox) Connected() { in.SetConnected(true) }

// Disconnected implements master.Listener.
func (in *Inbox) Disconnected(error) { in.SetConnected(false) }

// SetConnected starts a new epoch.
func (in *Inbox) SetConnected(connected bool) {
	in.mu.Lock()
	in.state.Connected, in.state.Since = connected, time.Now()
	in.state.EverLost = in.state.EverLost || !connected
	in.mu.Unlock()
	in.Miss()
}

// Miss records that events may have been lost, by starting a new epoch.
func (in *Inbox) Miss() {
	in.mu.Lock()
	in.state.Epoch++
	in.mu.Unlock()
	in.changed.Raise()
}

// State gives the present state.
func (in *Inbox) State() State {
	in.mu.Lock()
	defer in.mu.Unlock()
	state := in.state
	state.FullAt = in.queue.lastFull()
	return state
}

// EpochChanged wakes one receiver after each change of the epoch.
func (in *Inbox) EpochChanged() <-chan struct{} { return in.changed }

// Len counts the events that wait.
func (in *Inbox) Len() int { return in.queue.len() }

// Event implements master.Listener. While the inbox is full it waits up to a second, and then drops events.
func (in *Inbox) Event(e link.Event) {
	if !normalize.MayTellOfJob(e.Tag, e.Data) {
		return
	}
	if !in.queue.push(e) {
		in.Miss()
	}
	precedesReply := strings.HasSuffix(e.Tag, "/new") && !e.Data.Has("return") || strings.HasPrefix(e.Tag, "salt/wheel/")
	if !precedesReply || in.sending.Load() == 0 {
		in.arrived.Raise()
	}
}

// Sending says that the caller is sending a job, and will call done and then Take when the master has replied.
// Meanwhile the kinds of event that come before a reply do not end Await, as waking costs more than they do.
func (in *Inbox) Sending() (done func()) {
	in.sending.Add(1)
	return func() { in.sending.Add(-1) }
}

// Take gives the events that have come so far and can be believed, and says whether any were dropped since the last call.
// known says whether a job surely exists: if the job cache lacks such a job altogether, its returns are believed.
//
// Callers must hold one lock among them, which the body of the loop may let go of and take again.
func (in *Inbox) Take(known func(jid string) bool) (events iter.Seq[link.Event], dropped bool) {
	queued, dropped := in.queue.drain()
	return func(yield func(link.Event) bool) {
		for e := range queued {
			if e, believed := in.unconfirmed.examine(e, known); believed && !yield(e) {
				return
			}
		}
		in.unconfirmed.recheck(yield)
	}, dropped
}

// Await returns when there may be something to take, and reports false once ctx has ended. It is for one goroutine.
func (in *Inbox) Await(ctx context.Context) bool {
	var recheck <-chan time.Time
	if due := in.unconfirmed.due.Load(); due != nil {
		pause := time.Until(*due)
		if pause < time.Millisecond {
			// An idle process's timers take a millisecond at least, and a waiting caller would feel that.
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(max(pause, 0).Nanoseconds())))
			return ctx.Err() == nil
		}
		recheck = time.After(pause)
	}
	select {
	case <-ctx.Done():
	case <-in.arrived:
	case <-recheck:
	}
	return ctx.Err() == nil
}
