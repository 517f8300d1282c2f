package target

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// A segment is one step of a path through grains or pillar.
type segment struct {
	key any
	// index is set if Python's int reads the segment.
	index *int64
	// typed gives the other keys that the segment names when it is read as YAML.
	typed func() []any
	// lastAt is where the key was last found. Like minions keep their grains in the same order,
	// so trying that place first saves reading through each minion's.
	lastAt atomic.Int64
}

func (s *segment) lookup(dict Data) (any, bool) {
	ordered, ok := dict.(*value.Map)
	entries := ordered.Entries()
	if at := int(s.lastAt.Load()); at < len(entries) && entries[at].Key == s.key {
		return entries[at].Value, true
	}
	if !ok || len(entries) > maxSearched {
		return dict.Lookup(s.key)
	}
	for at := range entries {
		if entries[at].Key == s.key {
			s.lastAt.Store(int64(at))
			return entries[at].Value, true
		}
	}
	return nil, false
}

// maxSearched is the size past which a map's own index is quicker.
const maxSearched = 128

var pythonInteger = regexp.MustCompile(`^[+-]?\d+(_\d+)*$`)

func newPath(parts []string) []segment {
	path := make([]segment, len(parts))
	for i, text := range parts {
		path[i] = segment{key: text, typed: sync.OnceValue(func() []any {
			if key := saltarg.Value(text); !value.Equal(key, text) {
				return equalKeys(key)
			}
			return nil
		})}
		if digits := strings.TrimFunc(text, space); pythonInteger.MatchString(digits) {
			// An overflow gives the nearest int64, which is as far out of range.
			index, _ := strconv.ParseInt(strings.ReplaceAll(digits, "_", ""), 10, 64)
			path[i].index = &index
		}
	}
	return path
}

// equalKeys gives the keys that a Python dict takes for this one: 1, 1.0 and True are the same.
func equalKeys(key any) []any {
	keys := []any{key}
	number, ok := value.Number(key)
	if truth, isBool := key.(bool); isBool {
		number, ok = 0, true
		if truth {
			number = 1
		}
	}
	if ok && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		keys = append(keys, int64(number), number)
		if number == 0 || number == 1 {
			keys = append(keys, number == 1)
		}
	}
	return keys
}

func lookupAny(dict Data, keys []any) (any, bool) {
	for _, key := range keys {
		if v, ok := dict.Lookup(key); ok {
			return v, true
		}
	}
	return nil, false
}

// Follow gives the value at a path of keys and indexes with colons between, as Salt's grains.get finds it.
func Follow(path string) func(data Data) (any, bool) {
	segments := newPath(strings.SplitN(path, defaultDelimiter, MaxSegments))
	return func(data Data) (any, bool) { return follow(data, segments) }
}

func follow(at any, path []segment) (_ any, ok bool) {
	for i := range path {
		s := &path[i]
		switch container := at.(type) {
		case Data:
			at, ok = s.lookup(container)
			if !ok {
				at, ok = lookupAny(container, s.typed())
			}
		case []any:
			at, ok = s.inList(container)
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
	}
	return at, true
}

// inList takes the first dict in the list that has the key, and else the item at the index.
func (s *segment) inList(items []any) (any, bool) {
	keys := []any{s.key}
	if s.index != nil {
		keys = equalKeys(*s.index)
	}
	for _, item := range items {
		if dict, isDict := item.(*value.Map); isDict {
			if v, ok := lookupAny(dict, keys); ok {
				return v, true
			}
		}
	}
	size := int64(len(items))
	if s.index == nil || *s.index < -size || *s.index >= size {
		return nil, false
	}
	return items[(*s.index+size)%size], true
}
