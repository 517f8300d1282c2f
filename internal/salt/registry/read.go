package registry

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// maxRecordSize is far above that of two ids.
const maxRecordSize = 1 << 16

var errDamaged = errors.New("the record is damaged")

// Read gives the registered resources, sorted, and the number of damaged records, which the master skips too.
// It takes no lock, so that it never holds the master up. Read again if the index or the roster has changed meanwhile.
func (f Files) Read() (entries []Entry, damaged int, err error) {
	index, err := os.Open(f.Index())
	if errors.Is(err, fs.ErrNotExist) { // No minion has registered a resource yet.
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer index.Close()
	slots, err := f.usedSlots(index)
	if err != nil {
		return nil, 0, err
	}
	heap := &heapReader{path: f.heap(), segments: map[uint64]*os.File{}}
	defer heap.close()
	for _, slot := range slots {
		entry, err := heap.entry(slot)
		switch {
		case errors.Is(err, errDamaged):
			damaged++
		case err != nil:
			return nil, 0, err
		default:
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, Compare)
	return slices.Compact(entries), damaged, nil
}

// usedSlots gives the content of each slot that holds a resource.
func (f Files) usedSlots(index *os.File) ([][]byte, error) {
	header := make([]byte, slotEnd)
	if _, err := index.ReadAt(header, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The master fills a new index with zeros, and writes the header with the first resource.
	if header[0] != headerMagic && header[0] != 0 || f.SlotSize < slotEnd {
		return nil, fmt.Errorf("%s has a format that this saltgate does not know", index.Name())
	}
	slots := f.rosteredSlots(index)
	if uint64(len(slots)) == byteOrder.Uint64(header[usedCountAt:]) {
		return slots, nil
	}
	return f.scanSlots(index)
}

// rosteredSlots gives the used slots that the roster names. The caller finds a bad roster by their number.
func (f Files) rosteredSlots(index *os.File) (slots [][]byte) {
	roster, _ := os.ReadFile(f.Roster())
	seen := map[uint32]bool{}
	for ; len(roster) >= rosterEntrySize; roster = roster[rosterEntrySize:] {
		number, slot := byteOrder.Uint32(roster), make([]byte, slotEnd)
		_, err := index.ReadAt(slot, int64(number)*int64(f.SlotSize)) // A deleted entry points past the end.
		if err == nil && slot[0] == usedMark && !seen[number] {
			slots = append(slots, slot)
		}
		seen[number] = true
	}
	return slots
}

// scanSlots reads the whole index, for when the roster is behind it.
func (f Files) scanSlots(index *os.File) (slots [][]byte, err error) {
	reader, slot := bufio.NewReaderSize(index, 1<<20), make([]byte, f.SlotSize)
	for {
		_, err := io.ReadFull(reader, slot)
		if errors.Is(err, io.EOF) {
			return slots, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", index.Name(), err)
		}
		if slot[0] == usedMark {
			slots = append(slots, bytes.Clone(slot[:slotEnd]))
		}
	}
}

// heapReader reads records from the heap, which goes on in further files as it grows.
type heapReader struct {
	path     string
	segments map[uint64]*os.File
}

func (h *heapReader) entry(slot []byte) (Entry, error) {
	position, length := byteOrder.Uint64(slot[positionAt:]), byteOrder.Uint32(slot[lengthAt:])
	if length > maxRecordSize {
		return Entry{}, errDamaged
	}
	segment, err := h.segment(position >> segmentShift)
	if err != nil {
		return Entry{}, err
	}
	stored := make([]byte, checksumSize+length)
	_, err = segment.ReadAt(stored, int64(position&(1<<segmentShift-1)))
	if errors.Is(err, io.EOF) {
		return Entry{}, errDamaged
	}
	if err != nil {
		return Entry{}, err
	}
	text := stored[checksumSize:]
	if byteOrder.Uint64(stored) != xxh3.Hash(text) {
		return Entry{}, errDamaged
	}
	var r record
	err = json.Unmarshal(bytes.TrimRight(text, "\x00"), &r)
	key, _, _ := strings.Cut(string(slot[keyAt:positionAt]), "\x00")
	_, id, _ := strings.Cut(key, ":")
	if err != nil || id == "" || r.Type == "" || r.Minion == "" {
		return Entry{}, errDamaged
	}
	return Entry{ID: id, Type: r.Type, Minion: r.Minion}, nil
}

func (h *heapReader) segment(number uint64) (*os.File, error) {
	if file := h.segments[number]; file != nil {
		return file, nil
	}
	path := h.path
	if number > 0 {
		path = fmt.Sprint(path, ".", number)
	}
	file, err := os.Open(path)
	if number > 0 && errors.Is(err, fs.ErrNotExist) {
		return nil, errDamaged
	}
	if err != nil {
		return nil, err
	}
	h.segments[number] = file
	return file, nil
}

func (h *heapReader) close() {
	for _, file := range h.segments {
		file.Close()
	}
}
