package registry

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// Write replaces the registry with one of so many slots, as a master does when it compacts it.
// It is for the simulator and for tests: saltgate never writes to a real master's.
func (f Files) Write(entries []Entry, capacity int) error {
	if len(entries) >= capacity {
		return errors.New("the registry has too few slots")
	}
	var heap, roster []byte
	slots, dataSlots := map[int64][]byte{}, uint64(capacity-1) //nolint:gosec // It is above the number of entries.
	for _, entry := range entries {
		text, err := json.Marshal(record{Minion: entry.Minion, Type: entry.Type})
		if err != nil {
			return err
		}
		key := entry.Type + ":" + entry.ID
		number := xxh3.HashString(key)%dataSlots + 1
		for slots[int64(number)] != nil { //nolint:gosec // It is below the capacity.
			number = number%dataSlots + 1
		}
		slots[int64(number)] = newSlot(key, len(heap), len(text)) //nolint:gosec // The same.
		roster = byteOrder.AppendUint32(roster, uint32(number))   //nolint:gosec // The same.
		heap = append(byteOrder.AppendUint64(heap, xxh3.Hash(text)), text...)
	}
	slots[0] = newHeader(slots)
	if err := os.MkdirAll(filepath.Dir(f.Index()), 0o700); err != nil {
		return err
	}
	if err := f.replace(f.heap(), int64(len(heap)), map[int64][]byte{0: heap}); err != nil {
		return err
	}
	if err := f.replace(f.Index(), int64(capacity)*int64(f.SlotSize), slots); err != nil {
		return err
	}
	return f.replace(f.Roster(), int64(len(roster)), map[int64][]byte{0: roster})
}

//nolint:gosec // No number here is negative or large.
func newSlot(key string, position, length int) []byte {
	slot := make([]byte, slotEnd)
	slot[0] = usedMark
	copy(slot[keyAt:positionAt], key)
	byteOrder.PutUint64(slot[positionAt:], uint64(position))
	byteOrder.PutUint32(slot[lengthAt:], uint32(length))
	byteOrder.PutUint64(slot[timeAt:], uint64(time.Now().UnixNano()))
	return slot
}

func newHeader(slots map[int64][]byte) []byte {
	header := make([]byte, slotEnd)
	header[0] = headerMagic
	last := slices.Max(append(slices.Collect(maps.Keys(slots)), 0))
	byteOrder.PutUint64(header[usedCountAt:], uint64(len(slots)))
	byteOrder.PutUint64(header[lastSlotAt:], uint64(last)) //nolint:gosec // It is not negative.
	return header
}

// replace puts a file in place in one step. Each part starts at the slot of its number, and the rest is a hole.
func (f Files) replace(path string, size int64, parts map[int64][]byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new")
	if err != nil {
		return err
	}
	errs := []error{file.Truncate(size)}
	for number, part := range parts {
		_, err := file.WriteAt(part, number*int64(f.SlotSize))
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, file.Close())...); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
