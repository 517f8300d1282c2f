// Package value holds Salt's data in Go without losing anything, and converts it
// to and from msgpack, JSON and Python's printed form. It does no I/O of its own
// and depends on nothing else of ours.
//
// A value is one of: nil, bool, int64, uint64 (only above math.MaxInt64), float64,
// string (valid UTF-8), []byte (anything else), time.Time (without a zone in Salt),
// []any and *Map. The encoders also take int and []string, for convenience.
package value

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// indexFrom is the size at which a Map stops searching its entries one by one.
const indexFrom = 128

// Entry is one key of a Map with its value.
type Entry struct {
	Key, Value any
}

// Map is a Python dict: it keeps the order of its keys, which may be any value.
// A nil *Map reads as an empty one. Concurrent reads are safe.
type Map struct {
	entries []Entry
	index   map[any]int
}

// NewMap builds a Map from alternating keys and values.
func NewMap(pairs ...any) *Map {
	m := &Map{entries: make([]Entry, 0, len(pairs)/2)}
	for pair := range slices.Chunk(pairs, 2) {
		m.Set(pair[0], pair[1])
	}
	return m
}

// Len is the number of keys.
func (m *Map) Len() int { return len(m.Entries()) }

// Entries gives the entries in order. The caller must not change them.
func (m *Map) Entries() []Entry {
	if m == nil {
		return nil
	}
	return m.entries
}

// All yields every entry in order.
func (m *Map) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for _, e := range m.Entries() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Named yields the entries whose key is a string, in order.
func (m *Map) Named() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, e := range m.Entries() {
			if name, ok := e.Key.(string); ok && !yield(name, e.Value) {
				return
			}
		}
	}
}

// Lookup gives the value of a key, and whether the key is there.
func (m *Map) Lookup(key any) (any, bool) {
	if i := m.find(key); i >= 0 {
		return m.entries[i].Value, true
	}
	return nil, false
}

// Has reports whether the key is there, even with a nil value.
func (m *Map) Has(key any) bool { return m.find(key) >= 0 }

// Get gives the value of a key, or nil.
func (m *Map) Get(key any) any {
	v, _ := m.Lookup(key)
	return v
}

// Text gives the value of a key if it is a string, and else "".
func (m *Map) Text(key string) string {
	s, _ := m.Get(key).(string)
	return s
}

// Map gives the value of a key if it is a map, and else nil.
func (m *Map) Map(key string) *Map { return AsMap(m.Get(key)) }

// List gives the value of a key if it is a list, and else nil.
func (m *Map) List(key string) []any {
	list, _ := m.Get(key).([]any)
	return list
}

// Set replaces the value of a key, or adds the key at the end.
func (m *Map) Set(key, v any) {
	if i := m.find(key); i >= 0 {
		m.entries[i].Value = v
		return
	}
	m.Append(key, v)
}

// Append adds a key that the caller knows is not there yet.
func (m *Map) Append(key, v any) {
	m.entries = append(m.entries, Entry{key, v})
	switch {
	case m.index != nil:
		m.index[indexKey(key)] = len(m.entries) - 1
	case len(m.entries) >= indexFrom:
		m.reindex()
	}
}

// Delete removes a key, and gives the value that it had.
func (m *Map) Delete(key any) any {
	i := m.find(key)
	if i < 0 {
		return nil
	}
	old := m.entries[i].Value
	m.entries = slices.Delete(m.entries, i, i+1)
	if m.index != nil {
		m.reindex()
	}
	return old
}

// Clone gives a shallow copy, which is never nil.
func (m *Map) Clone() *Map {
	clone := &Map{entries: slices.Clone(m.Entries())}
	if clone.Len() >= indexFrom {
		clone.reindex()
	}
	return clone
}

// Only gives a new map of the entries under these keys, in the order of the keys.
func (m *Map) Only(keys ...string) *Map {
	kept := NewMap()
	for _, key := range keys {
		if v, ok := m.Lookup(key); ok {
			kept.Append(key, v)
		}
	}
	return kept
}

// Equal reports whether both maps hold equal values under the same keys, in any order.
func (m *Map) Equal(other *Map) bool {
	if m.Len() != other.Len() {
		return false
	}
	for key, v := range m.All() {
		if w, ok := other.Lookup(key); !ok || !Equal(v, w) {
			return false
		}
	}
	return true
}

func (m *Map) find(key any) int {
	if m == nil {
		return -1
	}
	if m.index != nil {
		if i, ok := m.index[indexKey(key)]; ok {
			return i
		}
		return -1
	}
	if name, ok := key.(string); ok {
		for i := range m.entries {
			if s, ok := m.entries[i].Key.(string); ok && s == name {
				return i
			}
		}
		return -1
	}
	return slices.IndexFunc(m.entries, func(e Entry) bool { return Equal(e.Key, key) })
}

func (m *Map) reindex() {
	m.index = make(map[any]int, len(m.entries))
	for i, e := range m.entries {
		m.index[indexKey(e.Key)] = i
	}
}

// printedKey stands in the index for a key that is not a string, as Go cannot hash all of them.
type printedKey string

func indexKey(key any) any {
	if _, ok := key.(string); ok {
		return key
	}
	return printedKey(Repr(key))
}

// Equal reports whether two values are the same. 2 and 2.0 differ, and NaN equals itself.
func Equal(a, b any) bool {
	switch a := canonical(a).(type) {
	case *Map:
		b, ok := b.(*Map)
		return ok && a.Equal(b)
	case []any:
		b, ok := canonical(b).([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case []byte:
		b, ok := b.([]byte)
		return ok && bytes.Equal(a, b)
	case float64:
		b, ok := b.(float64)
		return ok && cmp.Compare(a, b) == 0
	default:
		return a == canonical(b)
	}
}
