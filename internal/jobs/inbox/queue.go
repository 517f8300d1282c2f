package inbox

import (
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// MaxBytes bounds the memory of the events that wait, give or take one.
	MaxBytes = 16 << 20
	// roomPatience is how long a full queue holds up the bus before it drops events.
	// A burst is read faster than it is indexed.
	roomPatience = time.Second
	// maxTickGap is the longest time between two ticks that does not count as a pause of saltgate or of its reading.
	maxTickGap = time.Second
	// backlogGrace is how long ticks are left out after a pause. The master keeps what a paused subscriber has not read,
	// and a socket can be empty for a moment while the master sends that.
	backlogGrace = 2 * time.Second
)

type itemKind int

const (
	eventItem itemKind = iota
	tickItem
	overflowItem
)

// item is an entry of the queue: an event with its size, a tick with its time, or the place where events were dropped.
type item struct {
	kind  itemKind
	event link.Event
	bytes int
	at    time.Time
}

// queue holds items in order, for one consumer.
type queue struct {
	// arrived is raised by each new item, and emptying when the queue falls to half its size.
	arrived, emptying wake.Signal

	mu     sync.Mutex
	items  []item
	bytes  int
	events int
	// dropping says that events have been dropped since an item last left.
	dropping bool
	// lastTick is the time of the latest tick. None is queued before noTickUntil.
	lastTick, noTickUntil time.Time

	// Items are numbered from 1. pushed is the sequence number of the newest, and done of the last that was handed on.
	pushed, done uint64
	// waiters are in the order of their sequence numbers.
	waiters []waiter
}

// waiter has its channel closed when the item with its sequence number is done.
type waiter struct {
	sequence uint64
	reached  chan struct{}
}

func newQueue() *queue { return &queue{arrived: wake.NewSignal(), emptying: wake.NewSignal()} }

func (q *queue) full() bool { return q.bytes >= MaxBytes }

// add needs the lock.
func (q *queue) add(next item) {
	q.items = append(q.items, next)
	q.pushed++
	q.arrived.Raise()
}

// pushEvent reports false if it had to drop the event.
func (q *queue) pushEvent(e link.Event) bool {
	bytes := len(e.Tag) + value.Weigh(e.Data)
	q.awaitRoom()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.full() {
		if !q.dropping {
			q.dropping = true
			q.add(item{kind: overflowItem})
		}
		return false
	}
	q.bytes += bytes
	q.events++
	q.add(item{kind: eventItem, event: e, bytes: bytes})
	return true
}

func (q *queue) awaitRoom() {
	if !q.mustWait() {
		return
	}
	patience := time.After(roomPatience)
	for q.mustWait() {
		select {
		case <-q.emptying:
		case <-patience:
			return
		}
	}
}

// mustWait is false once events are being dropped, so that a consumer that is stuck holds the bus up only once.
func (q *queue) mustWait() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.full() && !q.dropping
}

func (q *queue) pushTick(at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	paused := !q.lastTick.IsZero() && at.Sub(q.lastTick) > maxTickGap
	q.lastTick = at
	if paused || q.full() {
		q.noTickUntil = at.Add(backlogGrace)
	}
	if at.Before(q.noTickUntil) {
		return
	}
	if last := len(q.items) - 1; last >= 0 && q.items[last].kind == tickItem {
		q.items[last].at = at
		return
	}
	q.add(item{kind: tickItem, at: at})
}

// pop takes the oldest item, if there is one. The consumer calls markDone when it has handed that on.
func (q *queue) pop() (item, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return item{}, false
	}
	if q.full() {
		q.noTickUntil = time.Now().Add(backlogGrace) // The bus may have been held up.
	}
	first := q.items[0]
	q.items[0] = item{} // Frees the event's data.
	q.items = q.items[1:]
	if first.kind == eventItem {
		q.events--
	}
	wasOverHalf := q.bytes > MaxBytes/2
	q.bytes -= first.bytes
	if wasOverHalf && q.bytes <= MaxBytes/2 {
		q.emptying.Raise()
	}
	q.dropping = false
	return first, true
}

func (q *queue) markDone() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.done++
	for len(q.waiters) > 0 && q.waiters[0].sequence <= q.done {
		close(q.waiters[0].reached)
		q.waiters = q.waiters[1:]
	}
}

// reached gives a channel that is closed once all the items so far are done.
func (q *queue) reached() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	reached := make(chan struct{})
	if q.done == q.pushed {
		close(reached)
	} else {
		q.waiters = append(q.waiters, waiter{q.pushed, reached})
	}
	return reached
}

func (q *queue) countEvents() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.events
}
