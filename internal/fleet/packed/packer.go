package packed

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// shareFrom is the number of minions in which a value must be met before it is shared.
	// A place in the table costs as much as a few copies.
	shareFrom = 3
	// minSightings is how many values, at least, are remembered while they wait for that.
	minSightings = 1 << 14
	// entrySize and itemSize are about what the table spends on an entry, and on each key or item in one, in bytes.
	entrySize, itemSize = 128, 32
)

// A Packer packs data against one table. Only one goroutine may use it at a time; any may read what it has packed.
// Nothing ever leaves the table: when it has grown too large, pack the data that is still wanted with a new Packer.
type Packer struct {
	table   *table
	entries []*entry
	size    int
	// values and shapes give the place in the table for a node, and for a list of keys.
	values, shapes map[string]int32

	seed maphash.Seed
	// sightings holds, by their hash, the values that are not shared yet. It keeps those of at least the last few minions.
	sightings    map[uint32]sighting
	maxSightings int
}

type sighting struct {
	lastOwner, owners uint16
}

// NewPacker gives a Packer with an empty table.
func NewPacker() *Packer {
	return &Packer{
		table: &table{}, values: map[string]int32{}, shapes: map[string]int32{},
		seed: maphash.MakeSeed(), sightings: map[uint32]sighting{}, maxSightings: minSightings,
	}
}

// Size estimates the bytes that the table takes.
func (p *Packer) Size() int { return p.size }

// Pack gives data that reads as the minion's does. Nil stays nil.
func (p *Packer) Pack(minion string, data target.Data) target.Data {
	if data == nil {
		return nil
	}
	if len(p.sightings) > p.maxSightings {
		p.sightings = map[uint32]sighting{}
	}
	w := writer{Packer: p, owner: uint16(maphash.String(p.seed, minion)), offsets: make(map[uint32]int, 64), nodes: make([]byte, 0, 1024)}
	root := w.write(Plain(data))
	p.maxSightings = max(p.maxSightings, 4*shareFrom*len(w.offsets))
	packed, _ := record{p.table, string(w.nodes)}.lazy(root).(target.Data)
	return packed
}

func (p *Packer) add(v any, size int) int {
	entries := append(p.entries, &entry{value: v}) //nolint:gocritic // Readers keep the slice that they loaded.
	p.table.entries.Store(&entries)
	p.entries, p.size = entries, p.size+entrySize+size
	return len(entries) - 1
}

// A writer packs one dict of one minion.
type writer struct {
	*Packer
	owner uint16
	nodes []byte
	// offsets finds the nodes by their hash. A minion repeats its own names and addresses.
	offsets map[uint32]int
	// stack holds the slots of the containers being written, and scratch is the latest node.
	stack   []slot
	scratch []byte
}

func (w *writer) write(v any) slot {
	switch v := v.(type) {
	case string:
		w.scratch = append(appendHead(w.scratch[:0], text, int64(len(v))), v...)
	case int64:
		w.scratch = appendHead(w.scratch[:0], number, v)
	case []any:
		return w.container(list, len(v), len(v), func(i int) any { return v[i] })
	case *value.Map:
		entries := v.Entries()
		return w.container(dict, w.shapeOf(v), len(entries), func(i int) any { return entries[i].Value })
	default:
		raw := value.Pack(v)
		w.scratch = append(appendHead(w.scratch[:0], other, int64(len(raw))), raw...)
	}
	return w.place(true, 0)
}

func (w *writer) container(kind byte, n, items int, item func(int) any) slot {
	start := len(w.stack)
	for i := range items {
		s := w.write(item(i))
		w.stack = append(w.stack, s)
	}
	own := w.stack[start:]
	w.scratch, w.stack = appendContainer(w.scratch[:0], kind, n, own), w.stack[:start]
	return w.place(!slices.ContainsFunc(own, func(s slot) bool { return !s.shared() }), items)
}

func (w *writer) shapeOf(m *value.Map) int {
	w.scratch = w.scratch[:0]
	for _, e := range m.Entries() {
		kind := text
		name, isText := e.Key.(string)
		if !isText {
			kind, name = other, string(value.Pack(e.Key))
		}
		w.scratch = append(appendHead(w.scratch, kind, int64(len(name))), name...)
	}
	place, known := w.shapes[string(w.scratch)]
	if !known {
		place = int32(w.add(newShape(w.table, m), 2*len(w.scratch)+itemSize*m.Len()))
		w.shapes[string(w.scratch)] = place
	}
	return int(place)
}

// place finds a slot for the node in scratch, which can be shared only if all its items are.
func (w *writer) place(sharable bool, items int) slot {
	if place, known := w.values[string(w.scratch)]; known {
		return inTable(int(place))
	}
	hash := uint32(maphash.Bytes(w.seed, w.scratch))
	if at, known := w.offsets[hash]; known && bytes.HasPrefix(w.nodes[at:], w.scratch) {
		return inNodes(at)
	}
	if sharable && w.common(hash) {
		alone := record{w.table, string(w.scratch)}
		place := w.add(alone.plain(inNodes(0)), len(w.scratch)+itemSize*items)
		w.values[alone.nodes] = int32(place)
		return inTable(place)
	}
	at := len(w.nodes)
	w.offsets[hash], w.nodes = at, append(w.nodes, w.scratch...)
	return inNodes(at)
}

// common counts a sighting, and reports whether there have been enough. Two values with one hash are only shared sooner.
func (w *writer) common(hash uint32) bool {
	s := w.sightings[hash]
	if s.owners == 0 || s.lastOwner != w.owner {
		s = sighting{w.owner, s.owners + 1}
	}
	if s.owners >= shareFrom {
		delete(w.sightings, hash)
		return true
	}
	w.sightings[hash] = s
	return false
}
