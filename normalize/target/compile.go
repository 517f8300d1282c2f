package target

import (
	"cmp"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// Compile reads a target. A top file's minion knows the master's nodegroups; a
// job's minion knows none, and matches no target of type nodegroup.
func Compile(spec Spec, nodegroups *value.Map) *Matcher {
	if spec.Type = spec.kind(); spec.Tgt != nil {
		return compile(spec, nodegroups)
	}
	spec.Tgt = "" // So the master reads a null, on which minions fail.
	m := compile(spec, nodegroups)
	if m.minion = faultAt(place{}, "the target is null"); raisesOn(spec.Type, nil) {
		m.minion = m.minion.raising()
	}
	return m
}

func compile(spec Spec, nodegroups *value.Map) *Matcher {
	if spec.Type != Compound && spec.Type != CompoundPillarExact && spec.Type != Nodegroup {
		return compileTerm(spec)
	}
	words, f := referringWords(spec)
	if _, isMap := spec.Tgt.(*value.Map); isMap {
		f = faultAt(place{}, "a compound target must be a string or a list of strings")
	}
	if f == nil {
		words, f = (&expander{groups: nodegroups}).splice(words, false)
	}
	if f != nil {
		return &Matcher{compound: true, master: f, minion: f}
	}
	m := (&parser{words: words, exactPillar: spec.Type == CompoundPillarExact}).matcher()
	if spec.Type != Compound {
		m.minion = faultAt(place{}, "minions have no matcher for the type %s", spec.Type)
	}
	return m
}

func (p *parser) matcher() *Matcher {
	root := p.parse()
	m := &Matcher{root: root, terms: p.terms, compound: true, master: p.master, minion: p.minion}
	if m.minion != nil && !errors.Is(m.minion.cause, ErrLimit) {
		m.minion = cmp.Or(p.firstRaise(), m.minion)
	}
	m.pillar = m.Uses(Pillar, PillarPCRE, PillarExact)
	return m
}

func compileTerm(spec Spec) *Matcher {
	if !slices.Contains(Types, spec.Type) {
		f := unknownType(spec.Type)
		return &Matcher{master: f, minion: f}
	}
	w := wholeWord(spec.source())
	t := newTerm(w, spec)
	m := &Matcher{root: &node{op: opTerm, term: t, place: w.place}, terms: []*term{t}, pillar: onPillar(t.Type)}
	if t.ignoresDelimiter() {
		onMinion := newTerm(w, Spec{Tgt: spec.Tgt, Type: spec.Type})
		t.accepts, t.fault = onMinion.accepts, onMinion.fault
	}
	if t.fatal {
		if m.master, m.minion = t.fault, t.fault; raisesOn(spec.Type, spec.Tgt) && !errors.Is(t.fault.cause, ErrLimit) {
			m.minion = t.fault.raising()
		}
	}
	return m
}

// raisesOn reports whether a minion's matcher raises on a value that it cannot use.
func raisesOn(tgtType string, tgt any) bool {
	_, searchable := itemsOf(tgt)
	return tgtType == PCRE || delimited(tgtType) && !searchable
}

// firstRaise finds a bad E@ term. Minions match every term before they look at most of the syntax.
func (p *parser) firstRaise() *fault {
	read := 0
	for i, w := range p.words {
		if (w.text == "and" || w.text == "or") && (i == 0 || p.words[i-1].text == "(") || i == 0 && w.text == ")" {
			break
		}
		if tgtType, _, pattern := readTerm(w.text); tgtType == PCRE {
			if read += len(pattern); read > MaxPatternLength {
				break
			}
			if t := newTerm(w, Spec{Tgt: pattern, Type: PCRE}); t.fatal {
				return t.fault.raising()
			}
		}
	}
	return nil
}

// ignoresDelimiter reports whether minions drop the delimiter that the master uses.
func (s Spec) ignoresDelimiter() bool {
	return (s.Type == PillarPCRE || s.Type == PillarExact) && s.delimiter() != defaultDelimiter
}
