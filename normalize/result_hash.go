package normalize

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// incidental are the fields of a state's result that differ between two runs which did the same.
var incidental = []string{"duration", "start_time", "__run_num__", "__jid__", "proc"}

// ResultHash is equal for returns that say the same. It ignores who answered and when, the order of a map's keys,
// the times and run numbers of states, and the process ids of commands.
func (r Return) ResultHash() [sha256.Size]byte {
	retcode := r.Retcode
	if retcode == nil { // Some job caches keep none.
		retcode = int64(0)
	}
	h := resultHasher{sum: sha256.New(), pending: make([]byte, 0, 256)}
	h.add([]any{r.Lost, retcode, r.Value}, false)
	h.sum.Write(h.pending)
	return [sha256.Size]byte(h.sum.Sum(h.pending[:0]))
}

// resultHasher encodes values so that no two that differ give the same bytes.
// The index stores the hashes, so the encoding is fixed.
type resultHasher struct {
	sum     hash.Hash
	pending []byte
	// keys is a stack of the sorted keys of the maps that are being encoded.
	keys []sortKey
}

type sortKey struct {
	text     string
	position int
}

// add encodes a value. state says that it is a state's result.
func (h *resultHasher) add(v any, state bool) {
	switch v := v.(type) {
	case string:
		h.addText(v)
	case []any:
		h.pending = append(h.pending, '[')
		for _, item := range v {
			h.add(item, false)
		}
		h.pending = append(h.pending, ']')
	case *value.Map:
		h.addMap(v, state)
	default:
		h.pending = appendScalar(h.pending, v)
	}
}

// addText also hashes what has gathered, so that a large result is never copied whole.
func (h *resultHasher) addText(text string) {
	const step = 4096
	h.pending = binary.AppendUvarint(append(h.pending, 's'), uint64(len(text)))
	for len(h.pending)+len(text) > step {
		n := min(len(text), step)
		h.sum.Write(append(h.pending, text[:n]...))
		h.pending = slices.Grow(h.pending[:0], 2*step)
		text = text[n:]
	}
	h.pending = append(h.pending, text...)
}

func (h *resultHasher) addMap(m *value.Map, state bool) {
	entries := m.Entries()
	outer := len(h.keys)
	for i, e := range entries {
		name, _ := e.Key.(string)
		if state && slices.Contains(incidental, name) || name == "pid" && m.Has("retcode") && m.Has("stdout") {
			continue
		}
		h.keys = append(h.keys, sortKey{value.KeyText(e.Key), i})
	}
	keys := h.keys[outer:]
	slices.SortFunc(keys, func(a, b sortKey) int {
		return cmp.Or(strings.Compare(a.text, b.text), a.position-b.position)
	})
	h.pending = append(h.pending, '{')
	for _, key := range keys {
		e := entries[key.position]
		name, _ := e.Key.(string)
		_, isMap := e.Value.(*value.Map)
		h.add(e.Key, false)
		h.add(e.Value, isMap && isStateKey(name))
	}
	h.pending = append(h.pending, '}')
	h.keys = h.keys[:outer]
}

func appendScalar(b []byte, v any) []byte {
	switch v := v.(type) {
	case int64:
		return binary.AppendVarint(append(b, 'i'), v)
	case nil:
		return append(b, 'n')
	case bool:
		if v {
			return append(b, 't')
		}
		return append(b, 'f')
	}
	return append(append(b, 'p'), value.Pack(v)...)
}
