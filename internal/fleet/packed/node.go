// Package packed keeps the grains and pillar of many minions in little memory, and readable in place.
//
// What several minions have in common, from the names of their grains to their CPU flags, is held once, as
// ordinary values in a table. The rest of a minion's data is one string of nodes, in which the collector has
// nothing to follow. The format lives only in memory.
package packed

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/saltgate/saltgate/normalize/value"
)

// A node is a byte with its kind and the width of its slots, then a varint, then a body:
//
//	kind     varint                         body
//	text     the length                     the text
//	number   the number
//	list     the length                     a slot for each item
//	dict     its shape's index in a table   a slot for each of the shape's keys
//	other    the length                     msgpack
const (
	text byte = iota
	number
	list
	dict
	other

	kindBits = 4
)

// A slot says where a value is: at an index in the table if it is even, and else at an offset in the nodes.
type slot uint32

func inTable(index int) slot  { return slot(index << 1) }
func inNodes(offset int) slot { return slot(offset<<1 | 1) }
func (s slot) shared() bool   { return s&1 == 0 }
func (s slot) index() int     { return int(s >> 1) }

func appendHead(b []byte, kind byte, n int64) []byte { return binary.AppendVarint(append(b, kind), n) }

// appendContainer writes each slot in as many bytes as the largest needs, so that any can be read at once.
func appendContainer(b []byte, kind byte, n int, items []slot) []byte {
	var all slot
	for _, s := range items {
		all |= s
	}
	width := (bits.Len32(uint32(all)) + 7) / 8
	b = appendHead(b, kind|byte(width)<<kindBits, int64(n))
	for _, s := range items {
		for i := range width {
			b = append(b, byte(s>>(8*i)))
		}
	}
	return b
}

// A head is the start of a node, read.
type head struct {
	kind byte
	slots
	n int64
}

// slots says where a node's body starts, and for a list or dict how wide its slots are.
type slots struct {
	body, width uint32
}

func (s slots) at(nodes string, i int) (found slot) {
	for shift, b := range []byte(nodes[int(s.body)+i*int(s.width):][:s.width]) {
		found |= slot(b) << (8 * shift)
	}
	return found
}

// A table holds what is shared. It only grows, so it can be read while a Packer adds to it.
type table struct {
	entries atomic.Pointer[[]*entry]
}

// An entry holds a value or a *shape.
type entry struct {
	value any

	encoding sync.Once
	json     string
}

func (t *table) at(index int) *entry { return (*t.entries.Load())[index] }

// A record is nodes with the table that they refer to.
type record struct {
	table *table
	nodes string
}

func (r record) head(s slot) head {
	at := s.index()
	n, size := binary.Varint([]byte(r.nodes[at+1 : min(at+1+binary.MaxVarintLen64, len(r.nodes))]))
	return head{r.nodes[at] & (1<<kindBits - 1), slots{uint32(at + 1 + size), uint32(r.nodes[at] >> kindBits)}, n}
}

func (r record) shape(h head) *shape {
	s, _ := r.table.at(int(h.n)).value.(*shape)
	return s
}

// plain gives the ordinary value in a slot.
func (r record) plain(s slot) any {
	if s.shared() {
		return r.table.at(s.index()).value
	}
	return r.unpack(r.head(s))
}

func (r record) unpack(h head) any {
	switch h.kind {
	case text:
		return r.nodes[h.body:][:h.n]
	case number:
		return h.n
	case list:
		items := make([]any, h.n)
		for i := range items {
			items[i] = r.plain(h.at(r.nodes, i))
		}
		return items
	case dict:
		return r.unpackDict(r.shape(h), h.slots)
	default:
		v, _ := value.Unpack([]byte(r.nodes[h.body:][:h.n])) // It has been read before.
		return v
	}
}

func (r record) unpackDict(s *shape, values slots) *value.Map {
	m := value.NewMap()
	for i, key := range s.keys {
		m.Append(key, r.plain(values.at(r.nodes, i)))
	}
	return m
}
