package target

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// The warnings about a target or a term that is written for another type. Each code is MEANT_as_GIVEN.

// likelyType guesses what a text that is no usual id was meant to be.
func likelyType(text string) string {
	_, isAddress := pythonAddress(text)
	_, isNetwork := pythonNetwork(text)
	switch {
	case isNetwork || isAddress && strings.Contains(text, ":"):
		return IPCIDR
	case strings.Contains(text, ":"):
		return Grain
	case strings.Contains(text, ",") && !strings.ContainsAny(text, "*?[{"):
		return List
	case strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") || strings.ContainsAny(text, `\|`):
		return PCRE
	}
	return ""
}

func wrongType(t *term, meant string) (code string, f *fault) {
	given := "is matched as a glob against minion ids"
	if t.Type != Glob {
		given = "is read as one of type " + t.Type
	}
	return meant + "_as_" + t.Type, t.word.fault("`%.60s` looks like a target of type %s, but %s",
		t.source(), meant, given)
}

// offer warns with a fix that puts another target, of any type, in the place of a term.
func (a *adviser) offer(code string, f *fault, t *term, tgtType, tgt string) {
	if t.word.group != "" {
		a.warn(code, f)
		return
	}
	if !t.inCompound {
		a.retype(code, f.fixedBy(t.word.rewrite(tgt)), tgtType)
		return
	}
	switch text, ok := asWord(Spec{Type: tgtType, Delimiter: t.Delimiter}, tgt); {
	case tgtType == Compound:
		f.fix = t.word.rewrite("( " + tgt + " )")
	case tgtType == Nodegroup:
		f.fix = t.word.rewrite("( N@" + tgt + " )")
	case ok:
		f.fix = t.word.rewrite(text)
	}
	a.warn(code, f)
}

func prefixed(text string) bool {
	tgtType, _, _ := readTerm(text)
	return tgtType != Glob
}

// ownPrefix finds a whole target that starts with the prefix of its own type, as L@web1,db1 does as a list.
func ownPrefix(t *term) *fault {
	tgtType, delimiter, pattern := readTerm(t.word.text)
	if tgtType == Glob || tgtType != t.Type || delimiter != t.delimiter() {
		return nil
	}
	prefix := strings.TrimSuffix(t.word.text, pattern)
	f := t.word.fault("`%s` starts a term only in a compound, and here it is read as part of the %s target",
		prefix, t.Type)
	return f.fixedBy(t.word.rewrite(pattern))
}

// onCompoundAsTerm looks at a term that is the whole target.
func (a *adviser) onCompoundAsTerm(t *term) {
	words := t.word.split()
	hasOperator := len(words) > 1 && slices.ContainsFunc(words, func(w word) bool { return operator(w.text) })
	if hasOperator && delimited(t.Type) && !operator(words[0].text) {
		// A value may hold the word too, as in `dept:Research and Development`.
		hasOperator = slices.ContainsFunc(words[1:], func(w word) bool { return ownTerm.MatchString(w.text) })
	}
	if t.Type == Range || !hasOperator && !slices.ContainsFunc(words, func(w word) bool { return prefixed(w.text) }) {
		return
	}
	code, f := wrongType(t, Compound)
	if own := ownPrefix(t); own != nil && !hasOperator {
		a.warn(code, own)
		return
	}
	if t.Type == PillarExact { // No prefix stands for it.
		a.warn(code, f)
		return
	}
	for _, w := range words {
		bare := strings.TrimLeft(w.text, "(")
		if needsPrefix(t, bare) {
			at := w.end - length(bare)
			f.fix = append(f.fix, edit{span{at, at}, prefixOf(t.Spec)})
		}
	}
	a.retype(code, f, Compound)
}

// needsPrefix reports whether a word of a compound was written as a term of the whole target's type.
func needsPrefix(t *term, text string) bool {
	switch {
	case text == "" || operator(text) || prefixed(text):
		return false
	case delimited(t.Type):
		return strings.Contains(text, t.delimiter())
	case t.Type == List:
		return strings.Contains(text, ",")
	}
	return t.Type == PCRE
}

var (
	// severalGlobs is ids or globs with something other than `or` between them.
	severalGlobs  = regexp.MustCompile(`^[\w.*?-]+([\s,;|]+[\w.*?-]+)+$`)
	globSeparator = regexp.MustCompile(`[\s,;|]+`)
	// keyAndValue is the start of a grain expression.
	keyAndValue = regexp.MustCompile(`^[\w.-]+ ?:`)
	// globStar is a star that follows a plain letter, or a last digit. In a regular expression it repeats that.
	globStar = regexp.MustCompile(`((?:^|[^\\])[\pL_-])\*|(\d)\*$`)
	// regexpValue matches the end of a path whose value has the signs of a regular expression.
	regexpValue = regexp.MustCompile(`^\^|\$$|[\w)*]\|[\w(]`)
)

// onType looks for the signs of another type in a term.
func (a *adviser) onType(t *term) {
	meant := likelyType(t.source())
	switch t.Type {
	case Glob:
		a.onGlobType(t, meant)
	case List:
		if slices.ContainsFunc(value.Strings(t.listed), prefixed) {
			code, f := wrongType(t, Compound)
			a.warn(code, f)
		} else if meant != "" && meant != List && len(t.listed) == 1 {
			a.sameTextAs(t, meant, meant)
		}
	case PCRE:
		a.onRegexpType(t, meant)
	case GrainPCRE, PillarPCRE:
		a.onGlobStars(t)
	case Grain:
		a.onRegexpValue(t, GrainPCRE)
	case Pillar:
		a.onRegexpValue(t, PillarPCRE)
	case PillarExact:
		if strings.HasSuffix(t.pattern, "*") {
			a.sameTextAs(t, Glob, Pillar)
		}
	}
}

// sameTextAs warns of a term that looks like one type, and offers its text as another.
func (a *adviser) sameTextAs(t *term, looksLike, tgtType string) {
	code, f := wrongType(t, looksLike)
	if looksLike == Grain && !keyAndValue.MatchString(t.source()) {
		a.warn(code, f)
		return
	}
	a.offer(code, f, t, tgtType, t.source())
}

func (a *adviser) onGlobType(t *term, meant string) {
	isRegexp := meant == PCRE && strings.Contains(t.pattern, ".*")
	if severalGlobs.MatchString(t.pattern) && meant != List && !isRegexp {
		// As a regular expression, web1|db* would also match web10, and every id that starts with d.
		if meant == "" {
			meant = List
		}
		code, f := wrongType(t, meant)
		a.offer(code, f, t, Compound, globSeparator.ReplaceAllString(t.pattern, " or "))
	} else if meant != "" {
		a.sameTextAs(t, meant, meant)
	}
}

func (a *adviser) onRegexpType(t *term, meant string) {
	switch {
	case meant == IPCIDR, meant == List && severalGlobs.MatchString(t.pattern):
		a.sameTextAs(t, meant, meant)
	case keyAndValue.MatchString(t.pattern):
		a.sameTextAs(t, Grain, GrainPCRE)
	default:
		a.onGlobStars(t)
	}
}

func (a *adviser) onGlobStars(t *term) {
	if globStar.MatchString(t.pattern) {
		f := t.word.fault("in a regular expression `*` repeats the character before it, zero or more times, "+
			"so `%.60s` matches more than the same glob", t.pattern)
		a.warn("glob_as_"+t.Type, f.fixedBy(t.withPattern(withRegexpStars(t.pattern))))
	}
}

func withRegexpStars(pattern string) string { return globStar.ReplaceAllString(pattern, "$1$2.*") }

// onRegexpValue looks at the value of a term that takes a glob.
func (a *adviser) onRegexpValue(t *term, regexpType string) {
	cut := strings.LastIndex(t.pattern, t.delimiter()) + len(t.delimiter())
	path, pattern := t.pattern[:cut], t.pattern[cut:]
	if !regexpValue.MatchString(pattern) {
		return
	}
	if !strings.ContainsAny(pattern, "^$(") {
		pattern = "(" + withRegexpStars(pattern) + ")$" // Or else web|db would match webapp too.
	}
	code, f := wrongType(t, PCRE)
	a.offer(code, f, t, regexpType, path+pattern)
}
