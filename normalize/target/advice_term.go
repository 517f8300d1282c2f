package target

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// onTerm looks at any term. Of the mistakes that make it match nobody, it names only the likeliest.
func (a *adviser) onTerm(t *term) {
	if t.touchesParenthesis() {
		return // That has its own warning, and explains whatever else is wrong with the word.
	}
	first := a.onWhole
	if t.inCompound {
		first = a.onWord
	}
	before := len(a.warnings)
	for _, check := range []func(*term){
		a.onGluedOperator, first, a.onNegatedGlob, a.onComparison, a.onType, a.onStray, a.onQuirks,
	} {
		check(t)
		if len(a.warnings) > before {
			t.warning = new(a.warnings[before])
			return
		}
	}
}

func (t *term) touchesParenthesis() bool {
	return t.inCompound && spaceParentheses(t.word.text) != t.word.text
}

// onWhole looks at a term that is the whole target.
func (a *adviser) onWhole(t *term) {
	if t.Type == PCRE && t.pattern == "" {
		f := t.word.fault("the empty regular expression matches every minion")
		a.warn("empty_regex", f.fixedBy(t.word.rewrite(".*")))
	}
	a.onCompoundAsTerm(t)
}

var strayPrefix = regexp.MustCompile(`^[A-Za-z][^\w@]?@`)

// onWord looks at a term of a compound.
func (a *adviser) onWord(t *term) {
	if t.fault != nil {
		f := *loweredFault(t)
		f.cause = fmt.Errorf("%w; Salt takes the term as false, so its negation matches every minion", f.cause)
		a.warn("invalid_term", &f)
	}
	if prefix := strayPrefix.FindString(t.pattern); prefix != "" && t.Type == Glob {
		f := t.word.fault("`%s` starts no term here, so the word is matched as a glob against minion ids", prefix)
		if upper := strings.ToUpper(prefix) + t.pattern[len(prefix):]; prefixed(upper) {
			f.fix = t.word.rewrite(upper)
		}
		a.warn("unknown_prefix", f)
	}
}

// onQuirks looks for what Salt does oddly with a term of each type.
func (a *adviser) onQuirks(t *term) {
	switch t.Type {
	case GrainPCRE, PillarPCRE:
		a.warn("lowercased_regex", lowered(t))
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

func (a *adviser) onGlob(t *term) {
	if a.settings.Rules.ListsKeyFolder || a.settings.TopFile || !strings.Contains(t.pattern, ",") {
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
		trimmed[i] = strings.Join(strings.FieldsFunc(id, space), ",")
	}
	if !slices.Equal(ids, trimmed) {
		a.warn("list_whitespace", t.word.fault("Salt splits a list only at commas, so the space is part of an id").
			fixedBy(t.word.rewrite(strings.Join(trimmed, ","))))
	}
	if slices.ContainsFunc(ids, func(id string) bool { return strings.ContainsAny(id, "*?") }) {
		a.warn("glob_in_list", t.word.fault("a list holds exact ids, so `*` and `?` match only themselves"))
	}
}
