package packed

import (
	"bytes"
	"errors"
	"hash/maphash"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// shareFrom is the number of minions in which a value must be met before it is shared.
	// An entry in the table costs as much as a few copies.
	shareFrom = 3
	// minCandidates is how many values, at least, are remembered while they wait for that.
	minCandidates = 1 << 14
	// entrySize and itemSize are about what the table spends on an entry, and on each key or item in one, in bytes.
	entrySize, itemSize = 128, 32
	// maxKeptNodes is the size past which a draft's buffers are not used again.
	maxKeptNodes = 64 << 10
)

var (
	errNoMap = errors.New("it is not a msgpack map")
	// errKeyTwice is for a map with one key both as text and as bytes, of which value.Unpack makes one.
	errKeyTwice = errors.New("a key is given twice")
)

// A Packer packs data against one table. Only one goroutine may use it at a time; any may read what it has packed.
// Nothing ever leaves the table: when it has grown too large, pack the data that is still wanted with a new Packer.
type Packer struct {
	table   *table
	entries []*entry
	size    int
	// values and shapes give the index in the table for a node, and for a list of keys.
	values, shapes map[string]int32

	seed maphash.Seed
	// candidates holds, by their hash, the values that are not shared yet. It keeps those of at least the last few minions.
	candidates    map[uint32]candidate
	maxCandidates int

	draft
}

// A draft is the minion that is being packed. Its buffers serve the next one too.
type draft struct {
	owner uint16
	nodes []byte
	// offsets finds the nodes by their hash. A minion repeats its own names and addresses.
	offsets map[uint32]int
	// scratch is the latest node. slots and keys are stacks, of those of the containers that are open.
	scratch, keys []byte
	slots         []slot
}

func newDraft() draft { return draft{offsets: map[uint32]int{}} }

// A candidate counts the minions that have a value which is not shared yet.
type candidate struct {
	lastOwner, owners uint16
}

// NewPacker gives a Packer with an empty table.
func NewPacker() *Packer {
	return &Packer{
		table: &table{}, values: map[string]int32{}, shapes: map[string]int32{},
		seed: maphash.MakeSeed(), candidates: map[uint32]candidate{}, maxCandidates: minCandidates, draft: newDraft(),
	}
}

// Size estimates the bytes that the table takes.
func (p *Packer) Size() int { return p.size }

// Pack gives data that reads as value.Unpack of a minion's msgpack map does. Its error quotes nothing of the data.
func (p *Packer) Pack(minion string, raw []byte) (target.Data, error) {
	if len(p.candidates) > p.maxCandidates {
		clear(p.candidates)
	}
	if cap(p.nodes) > maxKeptNodes {
		p.draft = newDraft()
	}
	p.owner = uint16(maphash.String(p.seed, minion))
	p.nodes = p.nodes[:0]
	clear(p.offsets)
	root, err := read(p, raw)
	if errors.Is(err, errKeyTwice) {
		if v, err := value.Unpack(raw); err == nil && !bytes.Equal(value.Pack(v), raw) {
			return p.Pack(minion, value.Pack(v))
		}
	}
	if err != nil {
		return nil, errNoMap
	}
	p.maxCandidates = max(p.maxCandidates, 4*shareFrom*len(p.offsets))
	if data, isMap := (record{p.table, string(p.nodes)}).lazy(root).(target.Data); isMap {
		return data, nil
	}
	return nil, errNoMap
}

func (p *Packer) add(v any, size int) int {
	entries := append(p.entries, &entry{value: v}) //nolint:gocritic // Readers keep the slice that they loaded.
	p.table.entries.Store(&entries)
	p.entries = entries
	p.size += entrySize + size
	return len(entries) - 1
}

// shapeOf gives the index of the shape for n keys, each as msgpack.
func (p *Packer) shapeOf(keys []byte, n int) (int, error) {
	if index, known := p.shapes[string(keys)]; known {
		return int(index), nil
	}
	s, err := newShape(p.table, keys, n)
	if err != nil {
		return 0, err
	}
	index := p.add(s, 2*len(keys)+itemSize*n)
	p.shapes[string(keys)] = int32(index)
	return index, nil
}

// store puts the node in scratch into the table or among the minion's nodes, and gives its slot.
// A node can be shared only if all its items are.
func (p *Packer) store(sharable bool, items int) slot {
	if index, known := p.values[string(p.scratch)]; known {
		return inTable(int(index))
	}
	hash := uint32(maphash.Bytes(p.seed, p.scratch))
	if at, known := p.offsets[hash]; known && bytes.HasPrefix(p.nodes[at:], p.scratch) {
		return inNodes(at)
	}
	if sharable && p.common(hash) {
		alone := record{p.table, string(p.scratch)}
		index := p.add(alone.plain(inNodes(0)), len(p.scratch)+itemSize*items)
		p.values[alone.nodes] = int32(index)
		return inTable(index)
	}
	at := len(p.nodes)
	p.offsets[hash] = at
	p.nodes = append(p.nodes, p.scratch...)
	return inNodes(at)
}

// common counts a use of a value, and reports whether enough minions have it.
// Two values with one hash are only shared sooner.
func (p *Packer) common(hash uint32) bool {
	s := p.candidates[hash]
	if s.owners == 0 || s.lastOwner != p.owner {
		s = candidate{p.owner, s.owners + 1}
	}
	if s.owners >= shareFrom {
		delete(p.candidates, hash)
		return true
	}
	p.candidates[hash] = s
	return false
}
