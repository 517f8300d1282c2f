package target

import (
	"regexp"
	"slices"
	"strings"
)

// caseProof maps what lower-casing breaks in a regular expression to a form that it leaves alone.
var caseProof = map[string]string{
	`\D`: `[^\d]`, `\S`: `[^\s]`, `\W`: `[^\w]`, `\A`: `^`, `\Z`: `$`, `\B`: `(?!\b)`,
}

// caseSensitive finds a class, an escape or a named group.
var caseSensitive = regexp.MustCompile(`\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\(\?P<\w+>`)

// lowered finds the first part of a regular expression that changes meaning in lower case.
func lowered(t *term) (f *fault) {
	var fixed strings.Builder
	fixable := true
	done := 0
	for _, at := range caseSensitive.FindAllStringIndex(t.pattern, -1) {
		found := t.pattern[at[0]:at[1]]
		safe := caseProof[found]
		switch {
		case found[0] == '(':
			safe = "("
		case found[0] == '[' && hasUpperCaseEscape(found[1:]):
			fixable = false
		case safe == "":
			continue
		}
		if f == nil {
			f = t.word.fault("Salt lower-cases the regular expression, so `%.40s` is read as `%.40s`",
				found, strings.ToLower(found))
			f.span = t.within(length(t.pattern[:at[0]]))
			if t.word.group == "" {
				f.end = f.start + length(found)
			}
		}
		fixed.WriteString(t.pattern[done:at[0]] + safe)
		done = at[1]
	}
	if f != nil && fixable {
		f.fix = t.withPattern(fixed.String() + t.pattern[done:])
	}
	return f
}

// hasUpperCaseEscape reports whether the inside of a character class has an escape that lower-casing changes.
func hasUpperCaseEscape(class string) bool {
	escapes := caseSensitive.FindAllString(class, -1)
	return slices.ContainsFunc(escapes, func(escape string) bool { return caseProof[escape] != "" })
}

// loweredFault gives a term's fault, or the lower-casing that caused it.
func loweredFault(t *term) *fault {
	if !t.fatal && (t.Type == GrainPCRE || t.Type == PillarPCRE) {
		if f := lowered(t); f != nil && f.start == t.fault.start {
			return f
		}
	}
	return t.fault
}
