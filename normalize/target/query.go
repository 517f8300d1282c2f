package target

import (
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// A query is a grain or pillar expression such as `site:rack:A*`. Salt does not
// know where the path ends and the pattern starts, so it tries every delimiter.
type query struct {
	tgtType string
	// cuts runs from the rightmost delimiter to the leftmost.
	cuts []cut
}

// A cut is one way to divide a query. A nil path stands for the data itself.
type cut struct {
	path    []segment
	pattern *pattern
}

// A pattern is the part of a query that is left when the path ends.
type pattern struct {
	text string
	// scalar compares the pattern with a printed value in lower case.
	scalar func(printed string, r *run) bool
	regexp func() (*pyre.Regexp, error)
	// literal is set if only the text itself matches, and that is ASCII.
	literal bool
	// deep is set if the pattern starts with `*:`, which looks at every depth of a dict.
	deep bool
	// key is the text without that mark, inner the same as a query, and rest the same as a pattern.
	key   any
	inner func() *query
	rest  *pattern
}

// A queryBuilder makes each of a query's patterns once. They are all suffixes of it.
type queryBuilder struct {
	tgtType string
	// mu guards patterns once the query is in use.
	mu       sync.Mutex
	patterns map[int]*pattern
}

func newQuery(text, delimiter, tgtType string) *query {
	return (&queryBuilder{tgtType: tgtType, patterns: map[int]*pattern{}}).query(text, delimiter)
}

func (b *queryBuilder) query(text, delimiter string) *query {
	q := &query{tgtType: b.tgtType}
	parts := strings.Split(text, delimiter)
	path := newPath(parts[:len(parts)-1])
	for i, end := len(path), len(text); i > 0; i-- {
		start := end - len(parts[i])
		end = start - len(delimiter)
		if text[:end] == "*" {
			q.cuts = append(q.cuts, cut{pattern: b.pattern(text)})
		} else {
			q.cuts = append(q.cuts, cut{path: path[:i], pattern: b.pattern(text[start:])})
		}
	}
	return q
}

func (b *queryBuilder) pattern(text string) *pattern {
	if p := b.patterns[len(text)]; p != nil {
		return p
	}
	p := &pattern{text: text}
	b.patterns[len(text)] = p
	p.compile(b.tgtType)
	key, deep := strings.CutPrefix(text, "*:")
	p.key = key
	p.deep = deep
	p.rest = b.pattern(key)
	p.inner = sync.OnceValue(func() *query {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.query(key, defaultDelimiter) // Inside a dict Salt forgets the caller's delimiter.
	})
	return p
}

// compile puts off the work, as most cuts lead nowhere in any minion's data.
func (p *pattern) compile(tgtType string) {
	switch tgtType {
	case PillarExact:
		lowered := sync.OnceValue(func() string { return lower(p.text) })
		p.scalar = func(printed string, _ *run) bool { return printed == lowered() }
	case GrainPCRE, PillarPCRE:
		p.regexp = sync.OnceValues(func() (*pyre.Regexp, error) { return pyre.Compile(lower(p.text)) })
		p.scalar = func(printed string, r *run) bool {
			re, err := p.regexp()
			return err == nil && r.try(re.Match, printed)
		}
	default:
		p.literal = isASCII(p.text) && !hasWildcard(p.text)
		glob := sync.OnceValue(func() *pyre.GlobPattern { return pyre.CompileGlob(lower(p.text)) })
		p.scalar = func(printed string, _ *run) bool { return glob().Match(printed) }
	}
}

// lower is Python's str.lower, which knows the final sigma and the dotted İ.
func lower(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (q *query) regexp() bool { return q.tgtType == GrainPCRE || q.tgtType == PillarPCRE }

// brokenRegexp gives the longest pattern and its error if no cut leaves a usable one.
func (q *query) brokenRegexp() (text string, err error) {
	if !q.regexp() {
		return "", nil
	}
	for _, c := range q.cuts {
		whole := c.pattern.rest
		last := whole
		if inner := whole.inner().cuts; len(inner) > 0 {
			last = inner[0].pattern.rest
		}
		if _, lastErr := last.regexp(); lastErr == nil || last.key == "*" {
			return "", nil
		}
		_, err = whole.regexp()
		if err == nil {
			return "", nil
		}
		text = whole.text
	}
	return text, err
}

func (q *query) matches(data Data, r *run) bool {
	for _, c := range q.cuts {
		found, ok := follow(data, c.path)
		if !ok {
			continue
		}
		switch found := found.(type) {
		case Data:
			ok = found.Len() > 0 && c.pattern.inDict(found, r)
		case []any:
			ok = c.pattern.inList(found, true, r)
		default:
			ok = c.pattern.is(found, r)
		}
		if ok {
			return true
		}
	}
	return false
}

// is compares any value, even a list or a dict, as Python prints it.
func (p *pattern) is(v any, r *run) bool {
	printed, ok := v.(string)
	if !ok {
		printed = value.Str(v)
	}
	if !r.spend(1 + len(printed)/16) {
		return false
	}
	if p.literal && isASCII(printed) { // The usual term, which needs no copy in lower case.
		return len(printed) == len(p.text) && strings.EqualFold(printed, p.text)
	}
	return p.scalar(lower(printed), r)
}

func (p *pattern) inList(items []any, enterDicts bool, r *run) bool {
	for _, item := range items {
		if dict, ok := item.(*value.Map); ok && enterDicts && p.inDict(dict, r) || p.is(item, r) {
			return true
		}
	}
	return false
}

func (p *pattern) inDict(dict Data, r *run) bool {
	if !r.spend(1) {
		return false
	}
	if _, isKey := dict.Lookup(p.key); isKey || p.key == "*" || p.inner().matches(dict, r) {
		return true
	}
	if !r.rules.ExactKeys && p.rest.inKeys(dict, r) {
		return true
	}
	return p.deep && p.rest.inValues(dict, r)
}

func (p *pattern) inKeys(dict Data, r *run) bool {
	for key := range dict.All() {
		if p.is(key, r) {
			return true
		}
	}
	return false
}

func (p *pattern) inValues(dict Data, r *run) (found bool) {
	for _, v := range dict.All() {
		switch v := v.(type) {
		case Data:
			found = p.inDict(v, r)
		case []any:
			found = p.inList(v, false, r)
		default:
			found = p.is(v, r)
		}
		if found {
			break
		}
	}
	return found
}
