package target

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// A test decides one term for one minion.
type test func(m *Minion, r *run) Match

func always(answer Match) test { return func(*Minion, *run) Match { return answer } }

// A term is a target of any type but compound and nodegroup.
type term struct {
	word word
	Spec
	pattern string
	// accepts is the minion's test, and expects the master's.
	accepts, expects test
	// listed holds a list's items.
	listed []any
	// trimmedIDs gives them as a minion compares them with its resources.
	trimmedIDs func() map[string]bool
	// glob is a glob's pattern, and resources that of a T@ term.
	glob      *pyre.GlobPattern
	resources resourcePattern
	// withColon gives a grain or pillar term as those read it that ignore its delimiter.
	withColon func() *term
	// onResourceID is set for a term on the grain resource_id.
	onResourceID func(id string, r *run) bool
	// inCompound is set for a word of a compound, and not for a whole target.
	inCompound bool
	// negated is set when `not` stands directly before the term.
	negated bool
	// warning is the first that Parse has about the term itself, with its fix untried.
	warning *api.TargetWarning
	// fault says why the term matches nobody. If it is fatal, Salt fails the whole target.
	fault *fault
	fatal bool
}

func newTerm(w word, spec Spec) *term {
	t := &term{word: w, Spec: spec, accepts: always(No), expects: always(No)}
	pattern, isText := spec.Tgt.(string)
	t.pattern = pattern
	switch {
	case t.Type == List:
		t.readList()
	case len(pattern) > MaxPatternLength:
		t.fail(pastLimit(w.span, "a pattern is longer than %d bytes", MaxPatternLength))
	case t.Type == IPCIDR:
		t.readAddress()
	case !isText:
		t.fail(w.fault("a %s target must be one string", t.Type))
	case t.Type == Glob:
		t.readGlob()
	case onResources(t.Type):
		t.readResourceTerm()
	case t.Type == PCRE:
		t.readRegexp()
	case t.Type == Range:
		t.byID(always(Undetermined))
	default:
		t.readPath()
	}
	return t
}

func (t *term) fail(f *fault) {
	t.fault = f
	t.fatal = true
}

func (t *term) byID(decide test) { t.accepts, t.expects = decide, decide }

// byData makes the tests of a term that reads grains or pillar.
func (t *term) byData(decide func(id string, data Data, r *run) Match) {
	pillar := onPillar(t.Type)
	t.accepts = func(m *Minion, r *run) Match {
		data := dataOf(m, pillar)
		if data == nil {
			return Undetermined
		}
		return decide(m.ID, data, r)
	}
	accepts := t.accepts
	t.expects = func(m *Minion, r *run) Match {
		switch {
		case r.noDataCache:
			return Yes
		case !m.Cached:
			return matchIf(r.rules.ExpectsUncached || t.Type == IPCIDR)
		}
		return accepts(m, r)
	}
}

// within gives the span of a character of the pattern.
func (t *term) within(offset int) span {
	if t.word.group != "" {
		return t.word.span
	}
	start := min(t.word.end-length(t.pattern)+offset, t.word.end)
	return span{start, min(start+1, t.word.end)}
}

// withPattern gives the edit that replaces the pattern and keeps any prefix.
func (t *term) withPattern(pattern string) []edit {
	return t.word.rewrite(strings.TrimSuffix(t.word.text, t.pattern) + pattern)
}

// regexpFault describes a regular expression that starts offset characters into the pattern.
func (t *term) regexpFault(err error, offset int) *fault {
	syntax, _ := errors.AsType[*pyre.SyntaxError](err)
	f := t.word.fault("Python refuses the regular expression: %s", syntax.Reason)
	offset += syntax.Offset
	f.span = t.within(offset)
	if text := []rune(t.pattern); syntax.Reason == "nothing to repeat" && offset < len(text) && text[offset] == '*' {
		f.fix = t.withPattern(withRegexpStars(string(text[:offset]) + "." + string(text[offset:])))
	}
	return f
}

func (t *term) readGlob() {
	t.glob = pyre.CompileGlob(t.pattern)
	t.byID(func(m *Minion, _ *run) Match { return matchIf(t.glob.Match(m.ID)) })
	if !strings.Contains(t.pattern, ",") {
		return
	}
	split := anyGlob(strings.Split(t.pattern, ","))
	t.expects = func(m *Minion, r *run) Match {
		if r.rules.ListsKeyFolder {
			return t.accepts(m, r)
		}
		return split(m, r)
	}
}

// anyGlob gives a test of whether any of the globs matches a minion's id.
func anyGlob(patterns []string) test {
	globs := make([]*pyre.GlobPattern, len(patterns))
	for i, pattern := range patterns {
		globs[i] = pyre.CompileGlob(pattern)
	}
	return func(m *Minion, r *run) Match {
		matches := func(glob *pyre.GlobPattern) bool { return glob.Match(m.ID) }
		return matchIf(r.spend(len(globs)) && slices.ContainsFunc(globs, matches))
	}
}

func (t *term) readRegexp() {
	re, err := pyre.Compile(t.pattern)
	if err != nil {
		t.fail(t.regexpFault(err, 0))
		return
	}
	t.byID(func(m *Minion, r *run) Match { return matchIf(r.try(re.Match, m.ID)) })
}

// itemsOf gives what Python finds on iterating over a list or a dict.
func itemsOf(tgt any) (items []any, ok bool) {
	switch tgt := tgt.(type) {
	case []any:
		return tgt, true
	case []string:
		return value.FromStrings(tgt), true
	case Data:
		for key := range tgt.All() {
			items = append(items, key)
		}
		return items, true
	}
	return nil, false
}

func (t *term) readList() {
	_, isText := t.Tgt.(string)
	items, isList := itemsOf(t.Tgt)
	if isText {
		items = value.FromStrings(strings.FieldsFunc(t.pattern, func(r rune) bool { return r == ',' }))
	} else if !isList {
		t.fail(t.word.fault("a list target must be a list of ids, or a string of them with commas between"))
		return
	}
	t.listed = items
	t.trimmedIDs = sync.OnceValue(func() map[string]bool { return trimmed(items) })
	ids := make(map[string]bool, len(items))
	for _, id := range value.Strings(items) {
		ids[id] = true
	}
	t.expects = func(m *Minion, _ *run) Match { return matchIf(ids[m.ID]) }
	// A minion does not split the list: it looks in it for its id between commas.
	enclosed := "," + t.pattern + ","
	t.accepts = func(m *Minion, _ *run) Match {
		if isList {
			return matchIf(ids[m.ID] || ids[","+m.ID+","])
		}
		return matchIf(ids[m.ID] || strings.Contains(m.ID, ",") && strings.Contains(enclosed, ","+m.ID+","))
	}
}

func (t *term) readPath() {
	delimiter := t.delimiter()
	if strings.Count(t.pattern, delimiter) >= MaxSegments || strings.Count(t.pattern, defaultDelimiter) >= MaxSegments {
		t.fail(pastLimit(t.word.span, "an expression has more than %d parts", MaxSegments))
		return
	}
	t.withColon = sync.OnceValue(func() *term { return newTerm(t.word, Spec{Tgt: t.Tgt, Type: t.Type}) })
	t.onResourceID = resourceIDTest(t)
	q := newQuery(t.pattern, delimiter, t.Type)
	t.byData(func(_ string, data Data, r *run) Match { return matchIf(q.matches(data, r)) })
	if len(q.cuts) == 0 {
		t.accepts = always(No)
		t.fault = withoutValue(t, q.regexp())
	} else if broken, err := q.brokenRegexp(); err != nil {
		t.fault = t.regexpFault(err, length(t.pattern)-length(broken))
	}
}
