package bus

import (
	"bytes"
	"sync"
	"time"
	"weak"

	"github.com/klauspost/compress/s2"

	"github.com/saltgate/saltgate/normalize/value"
)

// compressAfter is the age by which the streams that keep up have read a message.
const compressAfter = 3 * time.Second

// compressed replaces an old message's decoded data and its views, which take many times as much memory.
type compressed struct {
	// data is the event's data, packed and compressed.
	data []byte

	mu sync.Mutex
	// decoded lets the streams that come late together share one copy.
	decoded weak.Pointer[Message]
}

// bare copies a message without its data and its views.
func (m *Message) bare() *Message {
	c := &Message{Gap: m.Gap, Typed: m.Typed, Packed: m.Packed, At: m.At, position: m.position, key: m.key, weight: m.weight}
	c.Tag = m.Tag
	return c
}

func (m *Message) compress() *Message {
	c := m.bare()
	c.compressed = &compressed{}
	if m.Data != nil {
		c.compressed.data = bytes.Clone(s2.Encode(nil, value.Pack(m.Data))) // Encode leaves room for the worst case.
	}
	return c
}

// decompress gives a message as streams need it.
func (m *Message) decompress() *Message {
	f := m.compressed
	if f == nil {
		return m
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	whole := f.decoded.Value()
	if whole == nil {
		whole = m.bare()
		packed, _ := s2.Decode(nil, f.data) // Both fail only where the message had no data.
		data, _ := value.Unpack(packed)
		whole.Data, _ = data.(*value.Map)
		f.decoded = weak.Make(whole)
	}
	return whole
}

// scheduleCompaction arranges a call of compact, if that has anything to wait for.
func (r *ring) scheduleCompaction() {
	if r.compactionDue || r.closed || len(r.held) == 0 {
		return
	}
	hasUncompressed := r.fresh < r.next()
	mayExpire := r.expires && r.readers == 0
	if hasUncompressed || mayExpire {
		r.compactionDue = true
		time.AfterFunc(compressAfter, r.compact)
	}
}

// compact drops the messages that nobody can want, and compresses those that are no longer new.
func (r *ring) compact() {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.expires && len(r.held) > 0 && r.unwanted(now) {
		r.dropOldest()
	}
	for end := r.next(); ; r.fresh++ {
		r.fresh = max(r.fresh, r.first)
		if r.fresh >= end || now.Sub(r.at(r.fresh).At).Abs() < compressAfter {
			break
		}
		m := r.at(r.fresh)
		r.mu.Unlock() // Compressing is slow, and must not hold up the bus.
		m = m.compress()
		r.mu.Lock()
		if r.fresh >= r.first {
			r.held[r.fresh-r.first] = m
		}
	}
	r.compactionDue = false
	r.scheduleCompaction()
}
