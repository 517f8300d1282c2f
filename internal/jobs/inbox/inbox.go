package jobs

import (
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// maxBacklog and maxBacklogBytes bound the events that wait for the tracker. More are dropped, as a gap.
	maxBacklog      = 200_000
	maxBacklogBytes = 64 << 20
	// roomPatience is how long a full backlog holds up the bus before that. A burst is read faster than it is indexed.
	roomPatience = time.Second
)

// bus queues the events of jobs, and knows when some were missed.
type bus struct {
	arrived signal
	// taken is raised when a full backlog has been emptied.
	taken signal
	// changed is raised when the epoch changes.
	changed signal

	mu      sync.Mutex
	backlog []master.Event
	bytes   int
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
	return &bus{arrived: newSignal(), taken: newSignal(), changed: newSignal(), state: busState{epoch: 1, since: time.Now()}}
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
	weight := value.Weigh(e.Data)
	b.mu.Lock()
	if b.full() && !b.overflowed {
		b.awaitRoom()
	}
	full := b.full()
	if full {
		b.overflowed = true
	} else {
		b.backlog, b.bytes = append(b.backlog, e), b.bytes+weight
	}
	b.mu.Unlock()
	if full {
		b.miss()
	}
	b.arrived.raise()
}

func (b *bus) full() bool { return len(b.backlog) >= maxBacklog || b.bytes >= maxBacklogBytes }

// awaitRoom lets go of the lock while it waits.
func (b *bus) awaitRoom() {
	for late, patience := false, time.After(roomPatience); b.full() && !late; {
		b.mu.Unlock()
		select {
		case <-b.taken:
		case <-patience:
			late = true
		}
		b.mu.Lock()
	}
}

// take gives the events that are waiting, and whether some were dropped.
func (b *bus) take() (events []master.Event, overflowed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	events, overflowed = b.backlog, b.overflowed
	if b.full() {
		b.taken.raise()
	}
	b.backlog, b.bytes, b.overflowed = nil, 0, false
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
