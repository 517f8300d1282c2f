package target

import (
	"cmp"
	"errors"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/spelling"
	"github.com/saltgate/saltgate/normalize/value"
)

// Target is a target that Salt can run.
type Target struct {
	*Matcher
	// Normal is the target as responses show it.
	Normal api.Target
	// Publish is what to send to the master, exactly as Salt's client would.
	Publish Spec
	// Warnings is never nil.
	Warnings []api.TargetWarning

	// spec is the target as it was written.
	spec Spec
}

// Parse checks a target, after giving its type Salt's spelling. It refuses one
// that is past a limit, or so malformed that Salt would run it nowhere; the
// error is an api.InvalidTarget, with a position and often a fix. A target
// that Salt would run is never changed, whatever it was meant to be: what is
// suspect in it is in the warnings. Every fix is a target that Parse takes.
func Parse(spec Spec, settings Settings) (*Target, error) {
	if spec.Type != "" {
		spec.Type = cmp.Or(Spelling(spec.Type), spec.Type)
	}
	spec.Type = spec.kind()
	if !settings.Knows(spec.Type) {
		return nil, unknownType(spec.Type).withoutFix()
	}
	t, f := read(spec, settings)
	if f != nil {
		return nil, f.asError(spec, settings)
	}
	(&fixChecker{spec: spec, settings: settings}).checkAll(t.Warnings)
	return t, nil
}

// read is Parse for a known type, with fixes that have not been tried.
func read(spec Spec, settings Settings) (*Target, *fault) {
	a := &adviser{spec: spec, settings: settings, source: spec.source(), warnings: []api.TargetWarning{}}
	t := &Target{Publish: spec, spec: spec}
	var f *fault
	switch {
	case len(a.source) > MaxLength:
		f = pastLimit(span{}, "it is longer than %d bytes", MaxLength)
	case spec.Type == Compound || spec.Type == Nodegroup:
		f = t.parseCompound(a)
	default:
		f = t.parseTerm(a)
	}
	if f != nil {
		return nil, f
	}
	a.onSpec()
	a.warn("invalid_id", t.invalidID)
	t.Normal = normalForm(spec, t.Publish)
	t.Warnings = a.warnings
	return t, nil
}

func (t *Target) parseTerm(a *adviser) *fault {
	t.Matcher = compileTerm(a.spec, a.settings)
	only := t.terms[0]
	switch {
	case a.spec.Tgt == nil:
		return faultAt(span{}, "the target is missing")
	case only.fault != nil:
		return cmp.Or(ownPrefix(only), loweredFault(only))
	case a.spec.Type == List && len(value.Strings(only.listed)) == 0:
		return faultAt(span{}, "the list names no minion: give ids as strings")
	case a.source == "" && a.spec.Type != PCRE:
		return faultAt(span{}, "the target is empty")
	}
	a.onTerm(only)
	return nil
}

func (t *Target) parseCompound(a *adviser) *fault {
	e := &expander{groups: a.settings.Nodegroups}
	items, f := e.clientWords(a.spec)
	if f != nil {
		return explain(f, wholeWord(a.source).split())
	}
	sent := joinWords(items)
	if len(sent) > MaxLength {
		return pastLimit(span{}, "with its nodegroups it is longer than %d bytes", MaxLength)
	}
	// The client joins the items, and the master splits them again.
	p := &parser{}
	for _, item := range items {
		p.words = append(p.words, item.split()...)
	}
	for _, w := range p.words {
		if _, ok := groupReference(w.text); ok {
			return w.fault("`%.60s` must be a list item of its own, or Salt sends it to minions unexpanded", w.text)
		}
	}
	t.Matcher = p.matcher(a.settings)
	if p.first != nil {
		if len(e.dropped) > 0 && !errors.Is(p.first.cause, ErrLimit) {
			return faultAt(p.first.span, "%w, because %s", p.first.cause, droppedText(e.dropped))
		}
		return explain(p.first, p.words)
	}
	t.Publish = Spec{Tgt: sent, Type: Compound, Delimiter: a.spec.Delimiter}
	a.onCompound(p, e)
	return nil
}

// explain blames a fault on unspaced parentheses where there are any, as they are the likely cause.
func explain(f *fault, words []word) *fault {
	if errors.Is(f.cause, ErrLimit) {
		return f
	}
	return cmp.Or(unspaced(words), f)
}

// typeAliases maps names that people use for a type to the one that Salt has.
var typeAliases = map[string]string{
	"regex": PCRE, "regexp": PCRE, "re": PCRE, "ip": IPCIDR, "cidr": IPCIDR, "node": Nodegroup, "group": Nodegroup,
}

func unknownType(name string) *fault {
	if onResources(name) {
		return faultAt(span{}, "the target type %q needs Salt 3008 or later", name)
	}
	meant := cmp.Or(typeAliases[name], spelling.Nearest(name, Types))
	if len(name) == 1 {
		meant = prefixes[strings.ToUpper(name)[0]]
	}
	if meant != "" {
		return faultAt(span{}, "no job can have the target type %.40q; did you mean %q?", name, meant)
	}
	return faultAt(span{}, "no job can have the target type %.40q; the types are %s", name, strings.Join(Types, ", "))
}
