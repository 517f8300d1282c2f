package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// An expander replaces references to nodegroups by their words.
type expander struct {
	groups *value.Map
	// open holds the groups that are being expanded, outermost first.
	open []string
	// dropped holds the references that were unknown, cyclic or not expressions.
	dropped []string
	// visited counts words read, since nested groups can multiply without end.
	visited int
}

var errNotText = errors.New("an item of its list is not a string: quote it in the master's configuration")

// splice expands each N@ word. Salt's client refuses an unknown group, while
// the master and minions drop the word.
func (e *expander) splice(words []word, refuseUnknown bool) ([]word, *fault) {
	spliced := make([]word, 0, len(words))
	for _, w := range words {
		name, ok := groupReference(w.text)
		if !ok {
			spliced = append(spliced, w)
			continue
		}
		if refuseUnknown && !e.groups.Has(name) {
			return nil, e.unknown(w, name)
		}
		texts, err := e.expand(name)
		if err != nil {
			return nil, w.fault("nodegroup %.60q: %w", name, err)
		}
		for _, text := range texts {
			spliced = append(spliced, word{text: text, span: w.span, group: name})
		}
	}
	return spliced, nil
}

func (e *expander) unknown(w word, name string) *fault {
	f := w.fault("the master has no nodegroup %.60q", name)
	var names []string
	for known := range e.groups.Named() {
		names = append(names, known)
	}
	nearest, sure := nearestName(name, names)
	switch {
	case strings.HasPrefix(name, "N@") && e.groups.Has(name[2:]):
		f.fix = []edit{{span{w.end - length(name), w.end}, name[2:]}}
	case sure:
		f.fix = []edit{{span{w.end - length(name), w.end}, nearest}}
	default:
		f.cause = fmt.Errorf("%w%s", f.cause, nearestText("name", nearest))
	}
	return f
}

// expand gives a group's words. Only a group that is nested, or that refers to
// another, gets parentheses.
func (e *expander) expand(name string) ([]string, error) {
	nested := len(e.open) > 0
	items, ok := definition(e.groups.Get(name))
	if !ok || slices.Contains(e.open, name) {
		e.dropped = append(e.dropped, name)
		return nil, nil
	}
	e.visited += len(items)
	if e.visited > MaxLength/8 || len(e.open) > MaxDepth {
		return nil, fmt.Errorf("%w: it expands to too many words or levels", ErrLimit)
	}
	texts := value.Strings(items)
	refers := slices.ContainsFunc(texts, func(text string) bool {
		_, isReference := groupReference(text)
		return isReference
	})
	hasOperator := slices.ContainsFunc(texts, operator)
	if len(texts) < len(items) && (nested && !hasOperator || !nested && !refers) {
		return nil, errNotText
	}
	if !hasOperator && !slices.ContainsFunc(texts, patterned) {
		return []string{plainGroup(texts)}, nil
	}
	if !nested && !refers {
		return texts, nil
	}
	return e.enclose(name, items)
}

func (e *expander) enclose(name string, items []any) ([]string, error) {
	e.open = append(e.open, name)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	words := []string{"("}
	for _, item := range items {
		inner := []string{value.Str(item)}
		if reference, ok := groupReference(inner[0]); ok {
			var err error
			inner, err = e.expand(reference)
			if err != nil {
				return nil, err
			}
		}
		words = append(words, inner...)
	}
	if len(words) == 1 {
		return nil, nil
	}
	return append(words, ")"), nil
}

func definition(v any) (items []any, ok bool) {
	if text, ok := v.(string); ok {
		return value.FromStrings(strings.FieldsFunc(text, space)), true
	}
	items, ok = v.([]any)
	return items, ok
}

// patterned reports whether a word has a star or a prefix, known or not.
func patterned(text string) bool {
	return strings.Contains(text, "*") || len(text) > 1 && 'A' <= text[0] && text[0] <= 'Z' && text[1] == '@'
}

// plainGroup reads words with no operator, star or prefix: as a list of ids, or
// as one regular expression if any of them looks like one.
func plainGroup(texts []string) string {
	joined := strings.Join(texts, ",")
	if strings.ContainsAny(joined, `()[]{}\?`) {
		return "E@" + joined
	}
	return "L@" + joined
}

// Expand gives what Salt's client publishes for a target: a nodegroup becomes a
// compound, and a compound becomes one string with its N@ words replaced.
// Nothing else is changed or checked. The error, an api.InvalidTarget, is for
// what the client itself refuses, such as an unknown nodegroup.
func Expand(spec Spec, nodegroups *value.Map) (Spec, error) {
	spec.Type = spec.kind()
	if spec.Type != Nodegroup && spec.Type != Compound {
		return spec, nil
	}
	words, f := (&expander{groups: nodegroups}).clientWords(spec)
	if f != nil {
		return Spec{}, f.asError(spec, Settings{Nodegroups: nodegroups})
	}
	return Spec{Tgt: joinWords(words), Type: Compound, Delimiter: spec.Delimiter}, nil
}

func (e *expander) clientWords(spec Spec) ([]word, *fault) {
	words, f := referringWords(spec)
	if f != nil {
		return nil, f
	}
	if len(words) > MaxWords {
		return nil, tooManyWords(words)
	}
	return e.splice(words, true)
}

// referringWords gives the words of a compound, or a nodegroup as the one word that refers to it.
func referringWords(spec Spec) ([]word, *fault) {
	if spec.Type != Nodegroup {
		return wordsOf(spec.Tgt)
	}
	name, _ := spec.Tgt.(string)
	if name == "" {
		return nil, faultAt(span{}, "a nodegroup target must be the name of one group")
	}
	return []word{{text: "N@" + name, span: wholeWord(name).span}}, nil
}
