package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// MaxWarnings bounds an answer, as each warning's fix repeats the target.
const MaxWarnings = 20

// An adviser collects the warnings about a target that Salt can run.
type adviser struct {
	spec     Spec
	settings Settings
	source   string
	warnings []api.TargetWarning
}

func (a *adviser) warn(code string, f *fault) { a.retype(code, f, "") }

// retype warns with a fix that also changes the target's type.
func (a *adviser) retype(code string, f *fault, tgtType string) {
	if f == nil || len(a.warnings) == MaxWarnings {
		return
	}
	w := api.TargetWarning{
		Code: code, Message: f.cause.Error(),
		Position: f.start, Length: f.end - f.start, Fix: apply(a.source, f.fix),
	}
	if tgtType != "" && tgtType != a.spec.Type {
		w.Fix, w.FixTgtType = cmp.Or(w.Fix, &a.source), &tgtType
	}
	a.warnings = append(a.warnings, w)
}

func (a *adviser) onSpec() {
	whole := wholeWord(a.source)
	switch {
	case a.spec.ignoresDelimiter():
		f := whole.fault("for %s the master uses the delimiter, while minions split on a colon", a.spec.Type)
		withColons := strings.ReplaceAll(a.source, a.spec.Delimiter, defaultDelimiter)
		a.warn("ignored_delimiter", f.fixedBy(whole.rewrite(withColons)))
	case a.spec.delimiter() != defaultDelimiter && !delimited(a.spec.Type):
		f := whole.fault("a %s target takes no delimiter; in a compound each term has its own, as in G|@", a.spec.Type)
		a.warn("ignored_delimiter", f)
	}
	switch a.spec.Tgt.(type) {
	case *value.Map:
		f := whole.fault("the target is a mapping, of which Salt reads only the keys")
		a.warn("odd_value", f.fixedBy(whole.rewrite(a.source)))
	case int64:
		address, _ := pythonAddress(a.spec.Tgt)
		f := whole.fault("Salt reads the number as the address %s", address)
		a.warn("odd_value", f.fixedBy(whole.rewrite(address.String())))
	}
}

func (a *adviser) onCompound(p *parser, e *expander) {
	a.warn("unspaced_parenthesis", unspaced(p.words))
	if len(e.dropped) > 0 {
		a.warn("dropped_nodegroup", wholeWord(a.source).fault("%s", droppedText(e.dropped)))
	}
	for start, end := 0, 0; start < len(p.words); start = end {
		for end < len(p.words) && p.words[end].span == p.words[start].span {
			end++
		}
		a.onSplice(p.words[:start], p.words[start:end], p.words[end:])
	}
	for _, t := range p.terms {
		if t.Type == PCRE && t.word.group != "" && !strings.Contains(value.Str(e.groups.Get(t.word.group)), "@") {
			f := t.word.fault("with no operator, star or prefix, the definition is read as one regular expression")
			a.warn("nodegroup_as_regex", f)
		}
		a.onTerm(t)
	}
}

func droppedText(names []string) string {
	return fmt.Sprintf("Salt drops the nodegroup %.60q, which is unknown, part of a cycle, "+
		"or neither a string nor a list", names[0])
}

// onSplice warns when the operators around a nodegroup bind tighter than those inside it.
func (a *adviser) onSplice(before, group, after []word) {
	if group[0].group == "" {
		return
	}
	inside := operatorsAfter(group)
	if group[0].text == "not" {
		inside = inside[1:] // It joins nothing.
	}
	var previous, next string
	if len(before) > 0 {
		previous = before[len(before)-1].text
	}
	if len(after) > 0 {
		next = after[0].text
	}
	split := previous == "not" && len(inside) > 0 ||
		slices.Contains(inside, "or") && (previous == "and" || next == "and" || next == "not")
	if split {
		w := group[0]
		f := faultAt(w.span, "Salt splices nodegroup %.60q in without parentheses, "+
			"so the operator beside it applies to only a part of it", w.group)
		a.warn("nodegroup_precedence", f.fixedBy([]edit{{w.span, "( N@" + w.group + " )"}}))
	}
}
