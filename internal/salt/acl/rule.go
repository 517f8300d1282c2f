package acl

import (
	"slices"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// rule is one entry of an ACL: a bare word, such as test.* or @runner, or a word with functions under it.
// An entry of any other shape is the zero rule, which allows nothing.
type rule struct {
	word   string
	bare   bool
	grants []grant
	// minions is the word as a compound target, unless it is bare.
	minions *target.Matcher
}

// grant allows the functions that match a pattern. If it is limited, a call must also fit one of its limits.
type grant struct {
	fun     pattern
	limited bool
	limits  []limit
}

// limit holds patterns for arguments. A nil one asks only that the argument is there.
type limit struct {
	args   []*pattern
	kwargs map[string]*pattern
}

// pattern is a regular expression anchored at the start. One that does not compile matches nothing.
type pattern struct{ *pyre.Regexp }

func compile(source any) pattern {
	text, ok := source.(string)
	if !ok {
		return pattern{}
	}
	compiled, _ := pyre.Compile(text)
	return pattern{compiled}
}

func (p pattern) matches(text string) bool {
	if p.Regexp == nil {
		return false
	}
	matched, _ := p.Match(text)
	return matched
}

func parseRule(entry any, targeting target.Settings) rule {
	if word, ok := entry.(string); ok {
		return rule{word: word, bare: true, grants: []grant{{fun: compile(word)}}}
	}
	key, functions, ok := soleEntry(entry)
	if !ok {
		return rule{}
	}
	r := rule{word: key, minions: target.Compile(target.Spec{Tgt: key, Type: target.Compound}, targeting)}
	for _, function := range asList(functions) {
		if fun, limits, ok := soleEntry(function); ok {
			r.grants = append(r.grants, grant{fun: compile(fun), limited: true, limits: parseLimits(limits)})
		} else if _, ok := function.(string); ok {
			r.grants = append(r.grants, grant{fun: compile(function)})
		}
	}
	return r
}

func parseLimits(v any) (limits []limit) {
	for _, item := range asList(v) {
		fields, ok := item.(*value.Map)
		if !ok {
			continue
		}
		args, argsOK := value.Iterate(fields.Get("args"))
		kwargs := fields.Map("kwargs")
		if (fields.Has("args") && !argsOK) || (fields.Has("kwargs") && kwargs == nil) {
			break // The master raises here, and reads no further.
		}
		l := limit{kwargs: map[string]*pattern{}}
		for _, arg := range args {
			l.args = append(l.args, optionalPattern(arg))
		}
		for key, arg := range kwargs.All() {
			l.kwargs[value.Str(key)] = optionalPattern(arg)
		}
		limits = append(limits, l)
	}
	return limits
}

func optionalPattern(source any) *pattern {
	if source == nil {
		return nil
	}
	return new(compile(source))
}

func soleEntry(v any) (key string, inner any, ok bool) {
	m, _ := v.(*value.Map)
	if m.Len() != 1 {
		return "", nil, false
	}
	entry := m.Entries()[0]
	key, ok = entry.Key.(string)
	return key, entry.Value, ok
}

func asList(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}

func (r rule) allows(call link.Call) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool {
		return g.fun.matches(call.Fun) &&
			(!g.limited || slices.ContainsFunc(g.limits, func(l limit) bool { return l.fits(call) }))
	})
}

func (l limit) fits(call link.Call) bool {
	for i, want := range l.args {
		if i >= len(call.Arg) || (want != nil && !want.matches(value.Str(call.Arg[i]))) {
			return false
		}
	}
	for key, want := range l.kwargs {
		arg, given := call.Kwarg.Lookup(key)
		if !given || (want != nil && !want.matches(value.Str(arg))) {
			return false
		}
	}
	return true
}
