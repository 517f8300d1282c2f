package normalize

import (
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

// keywordText is the value of an argument "name=text", before it is read as YAML.
type keywordText string

// split sorts the arguments as Salt does before it calls a function, but leaves their text unread.
func (l Load) split() (positional []any, keywords *value.Map) {
	arg, kwarg := l.Arguments()
	keywords = value.NewMap()
	for _, item := range arg {
		whole, _ := item.(string)
		name, text, named := saltarg.Keyword(whole)
		if named {
			keywords.Set(name, keywordText(text))
		} else {
			positional = append(positional, item)
		}
	}
	for name, v := range kwarg.All() {
		keywords.Set(name, v)
	}
	return positional, keywords
}

// argument gives what a job has for a parameter: by keyword, as the text of "name=text", or at a position.
// A negative position is none.
func (l Load) argument(name string, position int) any {
	v, _ := l.findArgument(name, position)
	if text, ok := v.(keywordText); ok {
		return string(text)
	}
	return v
}

// maxReadText bounds the text that received reads as YAML, which it does for each return of a job.
const maxReadText = 1024

// received is argument with the value that the function got, and whether it got one. A long text stays text.
func (l Load) received(name string, position int) (v any, given bool) {
	v, given = l.findArgument(name, position)
	text, unread := v.(keywordText)
	if plain, ok := v.(string); ok && l.fromSaltCall() {
		text, unread = keywordText(plain), true
	}
	switch {
	case !unread:
		return v, given
	case len(text) > maxReadText:
		return string(text), true
	default:
		return saltarg.Value(string(text)), true
	}
}

// fromSaltCall reports whether salt-call ran the job. It returns the arguments as they were typed.
func (l Load) fromSaltCall() bool {
	return l.Kind == api.KindLocal && !l.Published && l.Tgt != nil && l.Schedule == ""
}

func (l Load) findArgument(name string, position int) (any, bool) {
	positional, keywords := l.split()
	if v, ok := keywords.Lookup(name); ok {
		return v, true
	}
	if position >= 0 && position < len(positional) {
		return positional[position], true
	}
	return nil, false
}
