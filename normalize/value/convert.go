package value

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxDepth is the deepest nesting that the decoders take. Python's msgpack stops before it.
const MaxDepth = 1100

// ErrTooDeep is returned for data nested deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("the data is nested more than %d deep", MaxDepth)

var errTrailing = errors.New("more data follows the value")

// FromBytes reads bytes as Salt does: as text if they are UTF-8.
func FromBytes(b []byte) any {
	if utf8.Valid(b) {
		return string(b)
	}
	return b
}

// FromStrings makes a list of strings.
func FromStrings(items []string) []any {
	list := make([]any, len(items))
	for i, s := range items {
		list[i] = s
	}
	return list
}

// Strings gives the items of a list that are strings. It is nil only when v is no list.
func Strings(v any) []string {
	list, ok := canonical(v).([]any)
	if !ok {
		return nil
	}
	items := make([]string, 0, len(list))
	for _, item := range list {
		if s, ok := item.(string); ok {
			items = append(items, s)
		}
	}
	return items
}

// AsMap gives v if it is a map, and else nil, which reads as an empty one.
func AsMap(v any) *Map {
	m, _ := v.(*Map)
	return m
}

// Iterate gives what a Python for loop takes from v: a list's items, a string's characters, a map's keys.
func Iterate(v any) (items []any, ok bool) {
	switch v := v.(type) {
	case []any:
		return v, true
	case string:
		return FromStrings(strings.Split(v, "")), true
	case *Map:
		for key := range v.All() {
			items = append(items, key)
		}
		return items, true
	}
	return nil, false
}

// Number gives any numeric value as a float, for times and durations.
func Number(v any) (float64, bool) {
	switch v := canonical(v).(type) {
	case int64:
		return float64(v), true
	case uint64:
		return float64(v), true
	case float64:
		return v, true
	}
	return 0, false
}

// Truthy is Python's bool(v).
func Truthy(v any) bool {
	switch v := canonical(v).(type) {
	case nil:
		return false
	case bool:
		return v
	case string:
		return v != ""
	case []byte:
		return len(v) > 0
	case []any:
		return len(v) > 0
	case *Map:
		return v.Len() > 0
	}
	n, isNumber := Number(v)
	return !isNumber || n != 0
}

// canonical turns the convenience types into the value types that they stand for.
func canonical(v any) any {
	switch t := v.(type) {
	case int:
		return int64(t)
	case []string:
		return FromStrings(t)
	}
	return v
}
