package target

import (
	"regexp"
	"strings"
)

// The warnings about characters that were meant as syntax, and that Salt takes for part of an id, a key or a value.

// onGluedOperator looks for && or || between two terms.
func (a *adviser) onGluedOperator(t *term) {
	spaced := gluedSymbols.ReplaceAllStringFunc(t.word.text, func(symbols string) string {
		return " " + foreignOperators[strings.TrimSpace(symbols)] + " "
	})
	if spaced != t.word.text && (t.inCompound || t.Type == Glob) {
		f := t.word.fault(knownOperators, strings.TrimSpace(gluedSymbols.FindString(t.word.text)))
		a.retype("compound_as_"+t.Type, f.fixedBy(t.word.rewrite(spaced)), Compound)
	}
}

var gluedSymbols = regexp.MustCompile(` *(&&|\|\|) *`)

// onStray looks for white space or quotes around an id, a key or a value, and for a list that is written as code.
func (a *adviser) onStray(t *term) {
	if ids := listSyntax.Replace(t.pattern); t.Type == List && ids != t.pattern {
		f := t.word.fault("Salt splits a list only at commas, so brackets and quotes are part of the ids")
		a.warn("stray_character", f.fixedBy(t.withPattern(ids)))
	}
	parts := []string{t.pattern}
	if delimited(t.Type) {
		parts = strings.Split(t.pattern, t.delimiter())
	} else if t.Type != Glob && t.Type != PCRE {
		return
	}
	for i, part := range parts {
		parts[i] = strings.TrimFunc(part, func(r rune) bool { return space(r) || isQuote(r) })
	}
	if trimmed := strings.Join(parts, t.delimiter()); trimmed != t.pattern {
		f := t.word.fault("Salt trims no space and no quote, so in `%.60s` they must match too", t.pattern)
		a.warn("stray_character", f.fixedBy(t.withPattern(trimmed)))
	}
}

var listSyntax = strings.NewReplacer("[", "", "]", "", "'", "", `"`, "")

func isQuote(r rune) bool { return strings.ContainsRune("'\"‘’“”", r) }

// comparison is an operator between a path and a value, with any colon beside it.
var comparison = regexp.MustCompile(`^([\w.:-]*\w)\s*:?\s*(!=|<>|[<>=]=?|!)\s*:?\s*([\w.*][^<>=]*)$`)

// onComparison looks for an operator where the value of a path starts.
func (a *adviser) onComparison(t *term) {
	if !delimited(t.Type) || t.delimiter() != defaultDelimiter {
		return
	}
	found := comparison.FindStringSubmatchIndex(t.pattern)
	if found == nil {
		return
	}
	path, sign, operand := t.pattern[:found[3]], t.pattern[found[4]:found[5]], t.pattern[found[6]:]
	if !strings.Contains(t.pattern[found[3]:found[6]], defaultDelimiter) {
		return // It is inside the value, as in tags:env=prod.
	}
	f := comparisonFault(t, sign)
	equal := path + defaultDelimiter + operand
	text, writable := asWord(t.Spec, equal)
	switch {
	case sign == "=" || sign == "==":
		f.fix = t.withPattern(equal)
	case (sign[0] == '!' || sign == "<>") && writable:
		a.offerNegation("comparison", f, t, text)
		return
	}
	a.warn("comparison", f)
}

func comparisonFault(t *term, sign string) *fault {
	advice := "name the values with a glob such as `1[0-2]*`, or with a regular expression"
	if sign[0] == '!' || sign == "<>" {
		advice = "write `not` before the term of a compound"
	} else if sign[0] == '=' {
		advice = "a colon alone stands between the key and the value"
	}
	return t.word.fault("Salt has no `%s`, and matches it as text: %s", sign, advice)
}

// offerNegation warns with a fix that puts `not` and a word in the place of a term.
func (a *adviser) offerNegation(code string, f *fault, t *term, text string) {
	f.fix = t.word.rewrite("not " + text)
	if t.inCompound {
		a.warn(code, f)
	} else {
		a.retype(code, f, Compound)
	}
}

// onNegatedGlob looks for a glob such as !web1.
func (a *adviser) onNegatedGlob(t *term) {
	if rest, ok := strings.CutPrefix(t.pattern, "!"); ok && t.Type == Glob && rest != "" {
		a.offerNegation("comparison", comparisonFault(t, "!"), t, rest)
	}
}

// plainPath is the name of a grain, or of a pillar's key.
var plainPath = regexp.MustCompile(`^[A-Za-z_]+$`)

// withoutValue describes a grain or pillar term that has no delimiter.
func withoutValue(t *term, isRegexp bool) *fault {
	f := t.word.fault("a %s target needs a key, %.8q and a value", t.Type, t.delimiter())
	found := comparison.FindStringSubmatch(t.pattern)
	switch {
	case found != nil && found[2][0] == '=':
		f.fix = t.withPattern(found[1] + t.delimiter() + found[3])
	case found != nil:
		f = comparisonFault(t, found[2])
		// The warning about the term with a delimiter knows whether there is a fix.
		f.fix = t.withPattern(found[1] + t.delimiter() + found[2] + found[3])
	case plainPath.MatchString(t.pattern) && !isRegexp:
		f.fix = t.withPattern(t.pattern + t.delimiter() + "*")
	}
	return f
}
