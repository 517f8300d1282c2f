package bus

import (
	"container/list"
	"errors"
	"sort"
	"sync"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// A stream is dropped when it falls behind the bus by more than either of these.
const (
	MaxLagEvents = 1 << 15
	MaxLagBytes  = 64 << 20
)

// linger is how long messages are kept after the last stream has ended, so that it can resume.
const linger = 5 * time.Minute

// The ends of a subscription.
var (
	ErrTooSlow = errors.New("the stream fell too far behind the event bus")
	ErrClosed  = errors.New("the stream is closed")
)

// ring holds the latest messages once, however many streams read them. A stream is only a cursor into it.
type ring struct {
	// expires says that messages go once nobody can want them.
	// The ring that mirrors Redis keeps them, as Redis is trimmed to it.
	expires bool

	mu sync.Mutex
	// held are the messages in the slots from first on. Those before the slot fresh are compressed.
	held         []*Message
	first, fresh uint64
	// compactionDue says that a call of compact is due.
	compactionDue bool
	span
	weight  int
	readers int
	// keepUntil is when add stops keeping messages, if there is no reader by then.
	keepUntil time.Time
	closed    bool
	// idle holds the streams that have read everything, and ready those that wait for their turn to read, in order.
	idle, ready list.List
	waking      bool
}

// span is the positions of the last message that is no longer held, and of the last that was added.
type span struct{ dropped, newest position }

// next is the slot that the next message gets.
func (r *ring) next() uint64 { return r.first + uint64(len(r.held)) }

func (r *ring) at(slot uint64) *Message { return r.held[slot-r.first] }

// add numbers a message of this process, and keeps it if anybody may want it.
func (r *ring) add(m *Message) {
	m.At = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	m.position.number = r.newest.number + 1
	if r.unwanted(m.At) {
		for len(r.held) > 0 {
			r.dropOldest()
		}
		r.span = span{m.position, m.position}
		return
	}
	m.weight += len(m.Tag) + value.Weigh(m.Data)
	r.keep(m)
}

func (r *ring) unwanted(now time.Time) bool { return r.readers == 0 && now.After(r.keepUntil) }

// put keeps a message that has its position and weight.
func (r *ring) put(m *Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keep(m)
}

func (r *ring) keep(m *Message) {
	for len(r.held) > 0 && (len(r.held) == MaxLagEvents || r.weight+m.weight > MaxLagBytes) {
		r.dropOldest()
	}
	r.held = append(r.held, m)
	r.newest = m.position
	r.weight += m.weight
	r.scheduleCompaction()
	r.startWaking()
}

func (r *ring) dropOldest() {
	oldest := r.at(r.first)
	r.weight -= oldest.weight
	r.dropped = oldest.position
	r.held[0] = nil
	r.held = r.held[1:]
	if len(r.held) == 0 {
		r.held = nil
	}
	r.first++
}

func (r *ring) slotAfter(p position) uint64 {
	return r.first + uint64(sort.Search(len(r.held), func(i int) bool { return r.held[i].position.compare(p) > 0 }))
}

func (r *ring) bounds() span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.span
}

// keys gives the keys of the messages that the ring holds.
func (r *ring) keys() map[Key]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := map[Key]bool{}
	for _, m := range r.held {
		keys[m.key] = true
	}
	delete(keys, "")
	return keys
}

// endsInGap reports whether the newest message is a gap, or the ring is empty.
func (r *ring) endsInGap() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.held) == 0 || r.at(r.next()-1).Gap != ""
}

func (r *ring) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.startWaking()
}
