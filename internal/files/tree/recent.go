package tree

import (
	"slices"
	"sync"
)

// Recent keeps the values of the keys that were used last, for caches whose keys a caller can make up.
// It is safe for concurrent use.
type Recent[K comparable, V any] struct {
	// Limit is the number of keys that it keeps.
	Limit int

	mu     sync.Mutex
	keys   []K
	values []V
}

// Get gives the key's value, which is made if it is not there.
func (r *Recent[K, V]) Get(key K, create func() V) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	var v V
	drop := slices.Index(r.keys, key)
	if drop >= 0 {
		v = r.values[drop]
	} else {
		v = create()
		if len(r.keys) >= r.Limit {
			drop = 0
		}
	}
	if drop >= 0 {
		r.keys, r.values = slices.Delete(r.keys, drop, drop+1), slices.Delete(r.values, drop, drop+1)
	}
	r.keys, r.values = append(r.keys, key), append(r.values, v)
	return v
}

// Values gives the values that it holds, the last used last.
func (r *Recent[K, V]) Values() []V {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}
