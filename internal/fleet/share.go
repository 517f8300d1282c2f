package fleet

import (
	"hash/maphash"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxShared bounds the table. What is common comes back as soon as it is emptied.
const maxShared = 1 << 16

// A sharer makes equal values one. Most of what a minion reports, from the names of its grains to
// its CPU flags, is the same on many others, and the inventory need hold that only once.
type sharer struct {
	seed maphash.Seed
	seen map[uint64]any
}

func newSharer() *sharer { return &sharer{seed: maphash.MakeSeed(), seen: map[uint64]any{}} }

func (s *sharer) data(data target.Data) target.Data {
	if data == nil {
		return nil
	}
	shared, _ := s.share(data)
	data, _ = shared.(target.Data)
	return data
}

// share gives a value equal to v, with its hash. It may take v apart.
func (s *sharer) share(v any) (any, uint64) {
	var hash uint64
	part := func(inner any) any {
		shared, innerHash := s.share(inner)
		hash = maphash.Comparable(s.seed, [2]uint64{hash, innerHash})
		return shared
	}
	switch whole := v.(type) {
	case *value.Map:
		hash = 1
		pairs := make([]any, 0, 2*whole.Len())
		for _, e := range whole.Entries() {
			pairs = append(pairs, part(e.Key), part(e.Value))
		}
		v = value.NewMap(pairs...)
	case []any:
		for i := range whole {
			whole[i] = part(whole[i])
		}
	case string:
		hash = maphash.String(s.seed, whole)
	default:
		hash = maphash.Bytes(s.seed, value.Pack(v)) + 1
	}
	if known, ok := s.seen[hash]; ok && value.Equal(known, v) {
		return known, hash
	}
	if len(s.seen) == maxShared {
		clear(s.seen)
	}
	s.seen[hash] = v
	return v, hash
}
