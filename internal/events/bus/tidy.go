package bus

import (
	"bytes"
	"sync"
	"time"
	"weak"

	"github.com/klauspost/compress/s2"

	"github.com/saltgate/saltgate/normalize/value"
)

// foldAfter is the age by which the streams that keep up have read a message.
const foldAfter = 3 * time.Second

// folded is what an old message keeps in the place of its decoded data and its views, which take many times as much.
type folded struct {
	// data is the event's data, packed and compressed.
	data []byte

	mu sync.Mutex
	// unfolded lets the streams that come late together share one copy.
	unfolded weak.Pointer[Message]
}

// bare copies a message without its data and its views.
func (m *Message) bare() *Message {
	c := &Message{Gap: m.Gap, Typed: m.Typed, Packed: m.Packed, At: m.At, position: m.position, key: m.key, weight: m.weight}
	c.Tag = m.Tag
	return c
}

func (m *Message) fold() *Message {
	c := m.bare()
	c.folded = &folded{}
	if m.Data != nil {
		c.folded.data = bytes.Clone(s2.Encode(nil, value.Pack(m.Data))) // Encode leaves room for the worst case.
	}
	return c
}

// unfold gives a message as streams need it.
func (m *Message) unfold() *Message {
	f := m.folded
	if f == nil {
		return m
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	whole := f.unfolded.Value()
	if whole == nil {
		whole = m.bare()
		packed, _ := s2.Decode(nil, f.data) // Both fail only where the message had no data.
		data, _ := value.Unpack(packed)
		whole.Data, _ = data.(*value.Map)
		f.unfolded = weak.Make(whole)
	}
	return whole
}

// tidyLater arranges a call of tidy, if that has anything to wait for.
func (r *ring) tidyLater() {
	if !r.tidying && !r.closed && len(r.held) > 0 && (r.fresh < r.next() || r.expires && r.readers == 0) {
		r.tidying = true
		time.AfterFunc(foldAfter, r.tidy)
	}
}

// tidy drops the messages that nobody can want, and folds those that are no longer new.
func (r *ring) tidy() {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.expires && len(r.held) > 0 && r.unwanted(now) {
		r.dropOldest()
	}
	for end := r.next(); ; r.fresh++ {
		r.fresh = max(r.fresh, r.first)
		if r.fresh >= end || now.Sub(r.at(r.fresh).At).Abs() < foldAfter {
			break
		}
		m := r.at(r.fresh)
		r.mu.Unlock()
		m = m.fold()
		r.mu.Lock()
		if r.fresh >= r.first {
			r.held[r.fresh-r.first] = m
		}
	}
	r.tidying = false
	r.tidyLater()
}
