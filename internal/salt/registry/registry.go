// Package registry reads and writes the files in which a Salt master records which minion manages each resource.
// It depends on nothing of ours.
//
// The index is a hash table of slots of one size, of which the first is a header. A slot holds a resource's key and
// the position of its record in the heap, a second file. A third, the roster, lists the slots that are in use, so that
// nobody has to read the whole index. All numbers are little-endian.
package registry

import (
	"cmp"
	"encoding/binary"
	"path/filepath"
)

// The defaults of the master's settings resource_index_primary_slot_size and resource_index_primary_capacity.
const (
	DefaultSlotSize = 128
	DefaultCapacity = 1 << 21
)

const (
	headerMagic = 0xAB
	// usedMark is the first byte of a slot that holds a resource.
	usedMark = 1
	// A slot's fields start at these bytes. The key, TYPE:ID, is padded with zeros.
	keyAt, positionAt, lengthAt, timeAt, slotEnd = 1, 65, 73, 77, 85
	// The header's fields start at these.
	usedCountAt, lastSlotAt = 1, 17
	// A record's position has the number of its heap file above this bit, and its offset in that file below.
	segmentShift = 48
	// checksumSize is that of the XXH3 hash before each record.
	checksumSize = 8
	// rosterEntrySize is that of a slot's number in the roster.
	rosterEntrySize = 4
)

var byteOrder = binary.LittleEndian

// Entry is one registered resource.
type Entry struct{ ID, Type, Minion string }

// Compare orders entries by id, then type.
func Compare(a, b Entry) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Type, b.Type)) }

// record is what the heap holds for a resource, as JSON.
type record struct {
	Minion string `json:"m"`
	Type   string `json:"t"`
}

// Files is the registry of one master.
type Files struct {
	CacheDir string
	SlotSize int
}

// Index is the path of the index. The master moves its time of change after each write.
func (f Files) Index() string {
	return filepath.Join(f.CacheDir, "resources", "resource_index.by_id.mmap")
}

// Roster is the path of the roster, which is the last file that the master replaces when it compacts the registry.
func (f Files) Roster() string { return f.Index() + ".roster" }

func (f Files) heap() string { return f.Index() + ".heap" }
