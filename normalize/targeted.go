package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// deduceMinions fills in what follows from a target that names its minions. Those that the master did not
// expect had no key. And if all of them answered, they are known to be all, even to a store that forgot it.
func (r *Record) deduceMinions() {
	named, only := r.Load.Named()
	switch {
	case len(named) == 0:
	case r.Load.Minions == nil && only && without(named, r.answered()) == nil:
		r.Load.Minions = named
	case r.Load.Minions != nil && r.Load.TgtType != "glob":
		r.Load.Missing = without(named, union(r.Load.Minions, r.answered()))
	}
}

// Named gives the ids that a target asks for by name, and whether it asks for no others.
func (l Load) Named() (ids []string, only bool) {
	text, isText := l.Tgt.(string)
	switch {
	case l.TgtType == "list" && isText:
		return listed(text), true
	case l.TgtType == "list":
		return union(value.Strings(l.Tgt), nil), true
	case l.TgtType == "glob" && text != "" && !strings.ContainsAny(text, "*?["):
		return []string{text}, true
	case l.TgtType == "compound":
		return namedInCompound(strings.Fields(text))
	default:
		return nil, false
	}
}

// namedInCompound gives the ids of the L@ terms, unless another term could have left one of them out.
func namedInCompound(words []string) (ids []string, only bool) {
	if slices.Contains(words, "and") || slices.Contains(words, "not") {
		return nil, false
	}
	only = true
	for _, word := range words {
		list, isList := strings.CutPrefix(word, "L@")
		if isList {
			ids = union(ids, listed(list))
		}
		only = only && (isList || word == "or")
	}
	return ids, only
}

func listed(commaSeparated string) []string {
	return union(strings.FieldsFunc(commaSeparated, func(r rune) bool { return r == ',' }), nil)
}
