package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// Arguments separates the positional arguments from the keyword ones. Both are nil if the source lost them.
func (l Load) Arguments() ([]any, *value.Map) {
	if l.Arg == nil {
		return nil, nil
	}
	arg, kwarg := make([]any, 0, len(l.Arg)), value.NewMap()
	// Runners, wheel functions and the scheduler append their keyword arguments without the mark.
	unmarked := l.Kind != api.KindLocal || l.Schedule != ""
	for i, item := range l.Arg {
		m, isMap := item.(*value.Map)
		isKeywords := isMap && (value.Truthy(m.Get(saltarg.Marker)) || unmarked && i == len(l.Arg)-1)
		if !isKeywords {
			arg = append(arg, item)
			continue
		}
		for key, v := range m.All() {
			if key != saltarg.Marker {
				kwarg.Set(key, v)
			}
		}
	}
	return arg, kwarg
}

// argument gives what a function received for a parameter, by keyword, as "name=text", or at a position.
// A negative position is none.
func (l Load) argument(name string, position int) any {
	arg, kwarg := l.Arguments()
	if v, ok := kwarg.Lookup(name); ok {
		return v
	}
	var positional []any
	for _, item := range arg {
		whole, _ := item.(string)
		key, text, named := saltarg.Keyword(whole)
		if !named {
			positional = append(positional, item)
		} else if key == name {
			return text
		}
	}
	if position >= 0 && position < len(positional) {
		return positional[position]
	}
	return nil
}

// flag reports whether a keyword argument is on, as a value or as the YAML text of one.
func (l Load) flag(name string) bool {
	v := l.argument(name, -1)
	if text, ok := v.(string); ok {
		return !slices.Contains([]string{"", "false", "no", "off", "none", "null", "~", "0"}, strings.ToLower(text))
	}
	return value.Truthy(v)
}
