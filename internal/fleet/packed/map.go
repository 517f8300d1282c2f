package packed

import (
	"iter"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// A packedMap is a dict among a minion's nodes. It implements target.Data.
type packedMap struct {
	shape *shape
	nodes string
	slots slots
}

func (m *packedMap) record() record { return record{m.shape.table, m.nodes} }

func (m *packedMap) Len() int { return len(m.shape.keys) }

// Keys implements target.SharedKeys.
func (m *packedMap) Keys() []any { return m.shape.keys }

func (m *packedMap) Lookup(key any) (any, bool) {
	if i, found := m.shape.find(key); found {
		return m.record().lazy(m.slots.at(m.nodes, i)), true
	}
	return nil, false
}

func (m *packedMap) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i, key := range m.shape.keys {
			if !yield(key, m.record().lazy(m.slots.at(m.nodes, i))) {
				return
			}
		}
	}
}

// lazy gives the value in a slot as plain does, but leaves a dict packed.
func (r record) lazy(s slot) any {
	if s.shared() {
		return r.table.at(s.index()).value
	}
	h := r.head(s)
	if h.kind == dict {
		return &packedMap{r.shape(h), r.nodes, h.slots}
	}
	return r.unpack(h)
}

// Plain gives an ordinary value for packed data, or for anything found in it. It must not be changed.
func Plain(v any) any {
	if m, ok := v.(*packedMap); ok {
		return m.record().unpackDict(m.shape, m.slots)
	}
	return v
}

// AppendJSON is value.AppendJSON of Plain(v), and much quicker.
func AppendJSON(b []byte, v any) []byte {
	if m, ok := v.(*packedMap); ok {
		return m.record().appendDict(b, m.shape, m.slots)
	}
	return value.AppendJSON(b, v)
}

func (r record) appendJSON(b []byte, s slot) []byte {
	if s.shared() {
		e := r.table.at(s.index())
		e.encoding.Do(func() { e.json = string(value.JSON(e.value)) })
		return append(b, e.json...)
	}
	switch h := r.head(s); h.kind {
	case list:
		b = append(b, '[')
		for i := range int(h.n) {
			b = r.appendJSON(comma(b, i), h.at(r.nodes, i))
		}
		return append(b, ']')
	case dict:
		return r.appendDict(b, r.shape(h), h.slots)
	default:
		return value.AppendJSON(b, r.unpack(h))
	}
}

func (r record) appendDict(b []byte, s *shape, values slots) []byte {
	if !s.simple {
		return value.AppendJSON(b, r.unpackDict(s, values))
	}
	b = append(b, '{')
	for i, key := range s.keys {
		name, _ := key.(string)
		b = append(comma(b, i), '"')
		b = append(b, name...)
		b = append(b, `":`...)
		b = r.appendJSON(b, values.at(r.nodes, i))
	}
	return append(b, '}')
}

func comma(b []byte, item int) []byte {
	if item == 0 {
		return b
	}
	return append(b, ',')
}

// CountKeys gives the number of dicts that have each key, by its value.KeyText.
func CountKeys(dicts iter.Seq[target.Data]) map[string]int {
	shapes := map[*shape]int{}
	whole := map[target.Data]int{}
	for d := range dicts {
		if m, ok := d.(*packedMap); ok {
			shapes[m.shape]++
		} else {
			whole[d]++
		}
	}
	counts := map[string]int{}
	for s, n := range shapes {
		for _, key := range s.keys {
			counts[value.KeyText(key)] += n
		}
	}
	for d, n := range whole {
		for key := range d.All() {
			counts[value.KeyText(key)] += n
		}
	}
	return counts
}
