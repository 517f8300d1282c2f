package jobs

import (
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/master"
)

// maxBacklog is the number of events that may wait for the tracker. More are dropped, as a gap.
const maxBacklog = 200_000

// bus queues the events of jobs without ever blocking, and knows when some were missed.
type bus struct {
	arrived signal
	// changed is raised when the epoch changes.
	changed signal

	mu      sync.Mutex
	backlog []master.Event
	// overflowed says that events have been dropped since the last take.
	overflowed bool
	state      busState
}

type busState struct {
	// epoch names a stretch of time in which no event was missed. It starts at 1.
	epoch     uint64
	connected bool
	// since is when connected last changed.
	since time.Time
	// dropped says that the bus has been lost since the start.
	dropped bool
}

func newBus() *bus {
	return &bus{arrived: newSignal(), changed: newSignal(), state: busState{epoch: 1, since: time.Now()}}
}

func (b *bus) Connected()         { b.setConnected(true) }
func (b *bus) Disconnected(error) { b.setConnected(false) }

func (b *bus) setConnected(connected bool) {
	b.mu.Lock()
	b.state.connected, b.state.since = connected, time.Now()
	b.state.dropped = b.state.dropped || !connected
	b.mu.Unlock()
	b.miss()
}

// miss records that events may have been lost.
func (b *bus) miss() {
	b.mu.Lock()
	b.state.epoch++
	b.mu.Unlock()
	b.changed.raise()
}

func (b *bus) Event(e master.Event) {
	// The bare jid that precedes a job's "new" event says nothing more than it.
	if !strings.HasPrefix(e.Tag, "salt/") && !strings.HasPrefix(e.Tag, "syndic/") {
		return
	}
	b.mu.Lock()
	full := len(b.backlog) >= maxBacklog
	if full {
		b.overflowed = true
	} else {
		b.backlog = append(b.backlog, e)
	}
	b.mu.Unlock()
	if full {
		b.miss()
	}
	b.arrived.raise()
}

// take gives the events that are waiting, and whether some were dropped.
func (b *bus) take() (events []master.Event, overflowed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	events, overflowed = b.backlog, b.overflowed
	b.backlog, b.overflowed = nil, false
	return events, overflowed
}

func (b *bus) now() busState {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

func (b *bus) waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.backlog)
}
