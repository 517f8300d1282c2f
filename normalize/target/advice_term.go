package target

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// likelyType guesses what a glob that matches no usual id was meant to be.
func likelyType(glob string) string {
	_, isAddress := pythonAddress(glob)
	_, isNetwork := pythonNetwork(glob)
	switch {
	case isNetwork || isAddress && strings.Contains(glob, ":"):
		return IPCIDR
	case strings.Contains(glob, ":"):
		return Grain
	case strings.Contains(glob, ",") && !strings.ContainsAny(glob, "*?[{"):
		return List
	case strings.HasPrefix(glob, "^") || strings.HasSuffix(glob, "$") || strings.ContainsAny(glob, `\|`):
		return PCRE
	}
	return ""
}

func globFault(t *term, meant string) (code string, f *fault) {
	f = t.word.fault("`%.60s` looks like a target of type %s, but is matched as a glob against minion ids",
		t.pattern, meant)
	return meant + "_as_glob", f
}

// onWhole looks at a term that is the whole target.
func (a *adviser) onWhole(t *term) {
	if t.Type == PCRE && t.pattern == "" {
		f := t.word.fault("the empty regular expression matches every minion")
		a.warn("empty_regex", f.fixedBy(t.word.rewrite(".*")))
	}
	if t.Type != Glob {
		return
	}
	meant := likelyType(t.pattern)
	words := t.word.split()
	suggestsCompound := func(w word) bool {
		tgtType, _, _ := readTerm(w.text)
		return tgtType != Glob || len(words) > 1 && operator(w.text)
	}
	if slices.ContainsFunc(words, suggestsCompound) {
		meant = Compound
	}
	if meant != "" {
		code, f := globFault(t, meant)
		a.retype(code, f, meant)
	}
}

var strayPrefix = regexp.MustCompile(`^[A-Za-z][^\w@]?@`)

// onWord looks at a term of a compound.
func (a *adviser) onWord(t *term) {
	if spaceParentheses(t.word.text) != t.word.text {
		return // That has its own warning, and explains whatever else is wrong with the word.
	}
	if t.fault != nil {
		f := *loweredFault(t)
		f.cause = fmt.Errorf("%w; Salt takes the term as false, so its negation matches every minion", f.cause)
		a.warn("invalid_term", &f)
	}
	if t.Type != Glob {
		return
	}
	if prefix := strayPrefix.FindString(t.pattern); prefix != "" {
		f := t.word.fault("`%s` starts no term here, so the word is matched as a glob against minion ids", prefix)
		upper := strings.ToUpper(prefix) + t.pattern[len(prefix):]
		if tgtType, _, _ := readTerm(upper); tgtType != Glob {
			f.fix = t.word.rewrite(upper)
		}
		a.warn("unknown_prefix", f)
	} else if meant := likelyType(t.pattern); meant != "" {
		code, f := globFault(t, meant)
		if text, ok := asWord(Spec{Type: meant}, t.pattern); ok {
			f.fix = t.word.rewrite(text)
		}
		a.warn(code, f)
	}
}

// onTerm looks at any term.
func (a *adviser) onTerm(t *term) {
	switch t.Type {
	case GrainPCRE, PillarPCRE:
		if t.fault == nil {
			a.warn("lowercased_regex", lowered(t))
		}
	case Glob:
		a.onGlob(t)
	case ResourceType, ManagingMinion:
		a.onResourceTerm(t)
	case List:
		a.onList(t)
	case Range:
		a.warn("range", t.word.fault("saltgate asks no range server, so it cannot tell who matches, "+
			"and the master publishes a range only as a list of ids"))
	}
}

// onGlob warns of a comma, unless the glob was already taken for another type.
func (a *adviser) onGlob(t *term) {
	if a.settings.Rules.ListsKeyFolder || a.settings.TopFile || !strings.Contains(t.pattern, ",") ||
		likelyType(t.pattern) != "" {
		return
	}
	a.warn("comma_in_glob", t.word.fault("the master splits a glob at commas and minions do not, "+
		"so the job may be sent to nobody, or run on nobody"))
}

func (a *adviser) onResourceTerm(t *term) {
	switch {
	case a.settings.Rules.NoResources:
		a.warn("needs_resources", t.word.fault("`%.2s` needs Salt 3008 or later, "+
			"and this release matches the word as a glob against minion ids", t.word.text))
	case t.Type == ManagingMinion && hasWildcard(t.pattern):
		f := t.word.fault("a managing minion is named by its exact id, so wildcards match only themselves")
		a.warn("glob_in_name", f)
	case t.Type == ManagingMinion:
	case t.resources.resourceType == "" || hasWildcard(t.resources.resourceType):
		f := t.word.fault("a resource's type must be given exactly; only the id after the colon may be a glob")
		a.warn("glob_in_name", f)
	case !t.inCompound && !a.settings.TopFile:
		f := t.word.fault("a job of type resource runs on the managing minions, and not on their resources: "+
			"use the compound `T@%.60s`", t.pattern)
		a.warn("resource_as_type", f)
	}
}

func (a *adviser) onList(t *term) {
	ids := value.Strings(t.listed)
	if len(ids) < len(t.listed) {
		f := t.word.fault("Salt skips the items that are not strings")
		a.warn("odd_value", f.fixedBy(t.word.rewrite(t.word.text)))
	}
	trimmed := make([]string, len(ids))
	for i, id := range ids {
		trimmed[i] = strings.TrimFunc(id, space)
	}
	if !slices.Equal(ids, trimmed) {
		a.warn("list_whitespace", t.word.fault("Salt does not trim a list's items, so the space is part of an id").
			fixedBy(t.word.rewrite(strings.Join(trimmed, ","))))
	}
	if slices.ContainsFunc(ids, func(id string) bool { return strings.ContainsAny(id, "*?") }) {
		a.warn("glob_in_list", t.word.fault("a list holds exact ids, so `*` and `?` match only themselves"))
	}
}
