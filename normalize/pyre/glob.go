package pyre

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Glob is fnmatch.fnmatchcase: it reports whether the whole of name matches
// pattern. Every pattern is valid. `*` also matches `/`, `[!x]` negates, and a
// backslash or an unclosed `[` is a literal.
func Glob(pattern, name string) bool { return CompileGlob(pattern).Match(name) }

// GlobEscape gives the pattern that matches name alone.
func GlobEscape(name string) string { return globEscaper.Replace(name) }

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// A GlobPattern is a pattern that has been read once, to match many names.
type GlobPattern struct {
	// prefix is the literal text before the first step.
	prefix string
	steps  []globStep
}

// A globStep is a star, or matches one character.
type globStep struct {
	star    bool
	negated bool
	spans   []span
}

// CompileGlob reads a pattern as Glob does.
func CompileGlob(pattern string) *GlobPattern {
	special := strings.IndexAny(pattern, "*?[")
	if special < 0 {
		return &GlobPattern{prefix: pattern}
	}
	g := &GlobPattern{prefix: pattern[:special]}
	// Once a bracket has no end, no later one has, so the search is not repeated.
	unclosed := false
	for rest := []rune(pattern[special:]); len(rest) > 0; {
		step := globStep{spans: []span{{rest[0], rest[0]}}}
		width := 1
		switch rest[0] {
		case '*':
			step = globStep{star: true}
		case '?':
			step = globStep{negated: true}
		case '[':
			if unclosed {
				break
			}
			if end := classEnd(rest); end > 0 {
				step = globClass(rest[1:end])
				width = end + 1
			} else {
				unclosed = true
			}
		}
		g.steps = append(g.steps, step)
		rest = rest[width:]
	}
	return g
}

// classEnd finds the bracket that closes a class, or gives 0.
func classEnd(pattern []rune) int {
	from := 2 // The first member may itself be a bracket.
	if len(pattern) > 1 && pattern[1] == '!' {
		from++
	}
	for i := from; i < len(pattern); i++ {
		if pattern[i] == ']' {
			return i
		}
	}
	return 0
}

func globClass(members []rune) (step globStep) {
	if members[0] == '!' {
		step.negated = true
		members = members[1:]
	}
	for len(members) > 0 {
		s := span{members[0], members[0]}
		width := 1
		if len(members) > 2 && members[1] == '-' {
			s.high = members[2]
			width = 3
		}
		step.spans = append(step.spans, s)
		members = members[width:]
	}
	return step
}

func (s *globStep) accepts(r rune) bool {
	return s.negated != slices.ContainsFunc(s.spans, func(s span) bool { return s.contains(r) })
}

// Among gives those of the sorted names that match. It reads only the ones that start as the pattern does.
func (g *GlobPattern) Among(sorted []string) (matching []string) {
	from, _ := slices.BinarySearch(sorted, g.prefix)
	for _, name := range sorted[from:] {
		if !strings.HasPrefix(name, g.prefix) {
			break
		}
		if g.Match(name) {
			matching = append(matching, name)
		}
	}
	return matching
}

// Match reports whether the whole of name matches. It only ever goes back to
// the last star, so no pattern takes more than length × length steps.
func (g *GlobPattern) Match(name string) bool {
	name, ok := strings.CutPrefix(name, g.prefix)
	if !ok {
		return false
	}
	next := 0       // The step to match next.
	afterStar := -1 // The step after the last star, if there was one.
	retry := ""     // The part of name that the last star has not consumed.
	for {
		r, width := utf8.DecodeRuneInString(name)
		switch {
		case next == len(g.steps) && (name == "" || afterStar == next):
			return true
		case next < len(g.steps) && g.steps[next].star:
			next++
			afterStar, retry = next, name
		case next < len(g.steps) && name != "" && g.steps[next].accepts(r):
			next++
			name = name[width:]
		case afterStar < 0 || retry == "":
			return false
		default:
			_, width = utf8.DecodeRuneInString(retry)
			retry = retry[width:]
			next, name = afterStar, retry
		}
	}
}
