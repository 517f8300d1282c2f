package packed

import (
	"bytes"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/normalize/value"
)

// indexFrom is the number of keys at which a shape stops searching them one by one.
const indexFrom = 12

// A shape is the keys of a dict, in order.
type shape struct {
	table *table
	keys  []any
	index map[string]int32
	// simple says that each key is a string which needs no escape in JSON.
	simple bool
}

// newShape reads n keys, each as msgpack.
func newShape(t *table, keys []byte, n int) (*shape, error) {
	s := &shape{table: t, keys: make([]any, n), simple: true}
	if n >= indexFrom {
		s.index = make(map[string]int32, n)
	}
	decoder := msgpack.NewDecoder(bytes.NewReader(keys))
	seen := value.NewMap()
	for i := range s.keys {
		key, err := value.UnpackNext(decoder)
		if err != nil {
			return nil, err
		}
		seen.Set(key, nil)
		if seen.Len() == i {
			return nil, errKeyTwice
		}
		name, isText := key.(string)
		s.keys[i] = key
		s.simple = s.simple && isText && len(value.JSON(name)) == len(name)+len(`""`)
		if isText && s.index != nil {
			s.index[name] = int32(i)
		}
	}
	return s, nil
}

func (s *shape) find(key any) (int, bool) {
	name, isText := key.(string)
	if isText && s.index != nil {
		i, found := s.index[name]
		return int(i), found
	}
	for i, k := range s.keys {
		if own, ok := k.(string); ok && isText && own == name || !ok && value.Equal(k, key) {
			return i, true
		}
	}
	return 0, false
}
