package normalize

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// scrubber makes masked copies of values.
// It never changes its input, and what it leaves alone is shared with the input.
type scrubber struct {
	// masks reports whether a map's value is to be masked whole. It may be nil.
	masks func(m *value.Map, name string, v any) bool
	text  func(string) string
	// calls says that a map which describes a job has its arguments scrubbed as such.
	calls bool
}

func (s scrubber) apply(v any) (any, bool) {
	switch typed := v.(type) {
	case string:
		if text := s.text(typed); text != typed {
			return text, true
		}
	case []any:
		if list, changed := s.list(typed); changed {
			return list, true
		}
	case *value.Map:
		return s.fields(typed)
	}
	return v, false
}

func (s scrubber) list(list []any) ([]any, bool) {
	changed := false
	for i, item := range list {
		if clean, differs := s.apply(item); differs {
			if !changed {
				list = slices.Clone(list)
				changed = true
			}
			list[i] = clean
		}
	}
	return list, changed
}

func (s scrubber) fields(m *value.Map) (*value.Map, bool) {
	out := m
	for _, e := range m.Entries() {
		name, _ := e.Key.(string)
		if clean, differs := s.field(m, name, e.Value); differs {
			if out == m {
				out = m.Clone()
			}
			out.Set(e.Key, clean)
		}
	}
	return out, out != m
}

func (s scrubber) field(m *value.Map, name string, v any) (any, bool) {
	if s.masks != nil && s.masks(m, name, v) {
		return Mask, true
	}
	if arg, ok := v.([]any); ok && s.calls && slices.Contains(argumentFields, name) {
		var call Load
		call.setCall(first(m, "fun", "Function", "__pub_fun"), arg)
		return call.Arg, call.Masked
	}
	return s.apply(v)
}
