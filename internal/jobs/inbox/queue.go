package inbox

import (
	"iter"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// MaxBytes bounds the memory of the events that wait, give or take one.
	MaxBytes = 16 << 20
	// roomPatience is how long a full queue holds up the bus before it drops events. A burst is read faster than it is indexed.
	roomPatience = time.Second
)

// queue holds events in order. Each makes room as it leaves, so the bus waits only while none does.
type queue struct {
	// filled is raised when an event finds the queue full, and emptying when it falls to half its size.
	filled, emptying wake.Signal

	mu     sync.Mutex
	events []weighed
	bytes  int
	// popped counts the events that have left.
	popped uint64
	// dropping says that events have been dropped since the last drain.
	dropping bool
	// fullAt is when an event last left a full queue.
	fullAt time.Time
}

type weighed struct {
	link.Event
	bytes int
}

func newQueue(filled wake.Signal) *queue { return &queue{filled: filled, emptying: wake.NewSignal()} }

// push reports false if it had to drop the event.
func (q *queue) push(e link.Event) bool {
	bytes := len(e.Tag) + value.Weigh(e.Data)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.full() && !q.dropping {
		q.awaitRoom()
	}
	if q.full() {
		q.dropping = true
		return false
	}
	q.events, q.bytes = append(q.events, weighed{e, bytes}), q.bytes+bytes
	return true
}

func (q *queue) full() bool { return q.bytes >= MaxBytes }

// awaitRoom lets go of the lock while it waits.
func (q *queue) awaitRoom() {
	q.filled.Raise()
	for late, patience := false, time.After(roomPatience); q.full() && !late; {
		q.mu.Unlock()
		select {
		case <-q.emptying:
		case <-patience:
			late = true
		}
		q.mu.Lock()
	}
}

// drain gives the events that are waiting now, but for those that another drain gets first.
func (q *queue) drain() (events iter.Seq[link.Event], dropped bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	end := q.popped + uint64(len(q.events))
	dropped, q.dropping = q.dropping, false
	return func(yield func(link.Event) bool) {
		for {
			if e, ok := q.pop(end); !ok || !yield(e) {
				return
			}
		}
	}, dropped
}

func (q *queue) pop(end uint64) (link.Event, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.popped >= end {
		return link.Event{}, false
	}
	if q.full() {
		q.fullAt = time.Now()
	}
	first := q.events[0]
	q.events[0], q.events = weighed{}, q.events[1:]
	if q.bytes > MaxBytes/2 && q.bytes-first.bytes <= MaxBytes/2 {
		q.emptying.Raise()
	}
	q.popped, q.bytes = q.popped+1, q.bytes-first.bytes
	return first.Event, true
}

func (q *queue) lastFull() time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.fullAt
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.events)
}
