package events

import (
	"container/list"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A stream is dropped when it falls behind the bus by more than either of these.
const (
	MaxLagEvents = 1 << 15
	MaxLagBytes  = 64 << 20
)

const (
	// linger is how long messages are kept after the last stream has ended, so that it can resume.
	linger = 5 * time.Minute
	// Streams are woken wakePerCore at a time. The next ones follow after wakePause, or up to
	// maxWakePauses of those while the last ones are still writing.
	wakePerCore   = 4
	wakePause     = time.Millisecond
	maxWakePauses = 8
)

// The ends of a subscription.
var (
	ErrTooSlow = errors.New("the stream fell too far behind the event bus")
	ErrClosed  = errors.New("the stream is closed")
)

// ring holds the latest messages once, however many streams read them. Each stream is only a position in it.
type ring struct {
	mu    sync.Mutex
	slots [MaxLagEvents]*Message
	// The messages held are numbered from first up to, but not including, next.
	first, next uint64
	weight      int
	readers     int
	// keepUntil is when messages stop being kept, if there is no reader by then.
	keepUntil time.Time
	closed    bool
	// waiting holds the streams that had read everything, the longest waiting first.
	waiting list.List
	waking  bool
}

func (r *ring) add(m *Message) {
	m.At = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	m.number = r.next
	if r.readers == 0 && m.At.After(r.keepUntil) {
		for r.first < r.next {
			r.dropOldest()
		}
		r.first, r.next = r.next+1, r.next+1
		return
	}
	m.weight += len(m.Tag) + weigh(m.Data)
	for r.first < r.next && (r.next-r.first == MaxLagEvents || r.weight+m.weight > MaxLagBytes) {
		r.dropOldest()
	}
	r.slots[r.next%MaxLagEvents] = m
	r.next++
	r.weight += m.weight
	r.startWaking()
}

func (r *ring) dropOldest() {
	slot := &r.slots[r.first%MaxLagEvents]
	r.weight -= (*slot).weight
	*slot = nil
	r.first++
}

func (r *ring) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.startWaking()
}

func (r *ring) startWaking() {
	if !r.waking && r.waiting.Len() > 0 {
		r.waking = true
		go r.wake()
	}
}

// wake lets the waiting streams go a few at a time. Woken at once, thousands would queue for the
// processor ahead of every ordinary request; and one that waits its turn takes more events in one write.
func (r *ring) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := wakePerCore * runtime.GOMAXPROCS(0)
	writing := func(s *Subscription) bool { return s.place == nil && !s.closed }
	for r.due() != nil {
		var woken []*Subscription
		for s := r.due(); s != nil && len(woken) < size; s = r.due() {
			s.stopWaiting()
			close(s.woken)
			woken = append(woken, s)
		}
		for pauses := 0; pauses < maxWakePauses && r.due() != nil && slices.ContainsFunc(woken, writing); pauses++ {
			r.mu.Unlock()
			time.Sleep(wakePause)
			r.mu.Lock()
		}
	}
	r.waking = false
}

// due gives the stream that has waited longest, if there is anything for it.
func (r *ring) due() *Subscription {
	if front := r.waiting.Front(); front != nil {
		if s := front.Value.(*Subscription); s.position < r.next || r.closed {
			return s
		}
	}
	return nil
}
