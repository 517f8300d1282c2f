package target

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// Compile reads a target. A top file's minion knows the master's nodegroups; a
// job's minion knows none, and matches no target of type nodegroup.
func Compile(spec Spec, settings Settings) *Matcher {
	spec.Type = spec.kind()
	if spec.Tgt != nil {
		return compile(spec, settings)
	}
	spec.Tgt = "" // So the master reads a null, on which minions fail.
	m := compile(spec, settings)
	m.minion = faultAt(span{}, "the target is null")
	if raisesOn(spec.Type, nil) {
		m.minion = m.minion.raising()
	}
	return m
}

func compile(spec Spec, settings Settings) *Matcher {
	if spec.Type != Compound && spec.Type != CompoundPillarExact && spec.Type != Nodegroup {
		return compileTerm(spec, settings)
	}
	words, f := referringWords(spec)
	if _, isMap := spec.Tgt.(*value.Map); isMap {
		f = faultAt(span{}, "a compound target must be a string or a list of strings")
	}
	if f == nil {
		words, f = (&expander{groups: settings.Nodegroups}).splice(words, false)
	}
	if f != nil {
		return &Matcher{settings: settings, compound: true, master: f, minion: f}
	}
	m := (&parser{words: words, exactPillar: spec.Type == CompoundPillarExact}).matcher(settings)
	if spec.Type != Compound {
		m.minion = faultAt(span{}, "minions have no matcher for the type %s", spec.Type)
	}
	return m
}

func (p *parser) matcher(settings Settings) *Matcher {
	root := p.parse()
	m := newMatcher(settings, root, p.terms)
	m.compound = true
	m.words = len(p.words)
	m.implicitAnd = p.implicitAnd
	m.master, m.minion = p.master, p.minion
	emptyGroup := func(w word) bool { return w.text == "N@" }
	if !settings.Rules.KeepsEmptyGroup && slices.ContainsFunc(p.words, emptyGroup) {
		kept := slices.DeleteFunc(slices.Clone(p.words), emptyGroup)
		m.shortened = (&parser{words: kept, exactPillar: p.exactPillar}).matcher(settings)
	}
	if m.minion != nil && !errors.Is(m.minion.cause, ErrLimit) {
		m.minion = cmp.Or(p.firstRaise(), m.minion)
	}
	return m
}

func newMatcher(settings Settings, root *node, terms []*term) *Matcher {
	m := &Matcher{settings: settings, root: root, terms: terms}
	m.pillar = m.Uses(Pillar, PillarPCRE, PillarExact)
	m.byRelease = m.pillar || m.Uses(Grain, GrainPCRE, ResourceType, ManagingMinion)
	if !settings.Rules.ListsKeyFolder {
		m.invalidID = firstInvalidID(terms)
	}
	return m
}

// firstInvalidID finds an item of a list on which the master's key store fails.
func firstInvalidID(terms []*term) *fault {
	for _, t := range terms {
		for _, item := range t.listed {
			id, _ := item.(string)
			if slices.Contains([]string{"", ".", "..", ".key_cache"}, id) || strings.ContainsAny(id, "/\\\x00") {
				return t.word.fault("%.60s is no valid minion id, so the master refuses the whole target",
					value.Repr(item))
			}
		}
	}
	return nil
}

func compileTerm(spec Spec, settings Settings) *Matcher {
	if !settings.Knows(spec.Type) {
		f := unknownType(spec.Type)
		return &Matcher{settings: settings, master: f, minion: f}
	}
	w := wholeWord(spec.source())
	t := newTerm(w, spec)
	m := newMatcher(settings, &node{op: opTerm, term: t, span: w.span}, []*term{t})
	if t.ignoresDelimiter() {
		onMinion := newTerm(w, Spec{Tgt: spec.Tgt, Type: spec.Type})
		t.accepts, t.fault = onMinion.accepts, onMinion.fault
	}
	if t.fatal {
		m.master, m.minion = t.fault, t.fault
		if raisesOn(spec.Type, spec.Tgt) && !errors.Is(t.fault.cause, ErrLimit) {
			m.minion = t.fault.raising()
		}
	}
	if globs, ok := globList(spec); ok && !settings.Rules.ListsKeyFolder {
		m.master = nil
		t.expects = anyGlob(globs)
	}
	return m
}

// globList gives the items of a glob target that is a list of strings.
// The master's key store takes that, and minions do not.
func globList(spec Spec) (globs []string, ok bool) {
	items, isList := spec.Tgt.([]any)
	globs = value.Strings(items)
	return globs, spec.Type == Glob && isList && len(globs) == len(items) && len(spec.source()) <= MaxPatternLength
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
			read += len(pattern)
			if read > MaxPatternLength {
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
