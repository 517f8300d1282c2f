package target

import (
	"github.com/saltgate/saltgate/api"
)

// Trying the fixes of one target may cost fixBudget bytes of parsing, and each try counts as at least leastFixCost.
const (
	fixBudget    = 2 * MaxLength
	leastFixCost = fixBudget / 64
)

// A fixChecker sees to it that every fix that is offered is a target which Parse takes.
type fixChecker struct {
	spec     Spec
	settings Settings
	spent    int
}

// working gives the fix once it parses and brings no suspect term of its own, after any further fixes that this takes.
// It gives nil if a mistake is left that has none. tgtType is nil if the fix keeps the type.
func (c *fixChecker) working(fix, tgtType *string) *string {
	spec := c.spec
	if tgtType != nil {
		spec.Type = *tgtType
	}
	for fix != nil && c.spent < fixBudget {
		c.spent += max(len(*fix), leastFixCost)
		spec.Tgt = *fix
		parsed, f := read(spec, c.settings)
		if f != nil {
			fix = apply(*fix, f.fix)
			continue
		}
		switch warning := c.newWarning(parsed); {
		case warning == nil:
			return fix
		case warning.FixTgtType != nil:
			return nil
		default:
			fix = warning.Fix
		}
	}
	return nil
}

// newWarning gives the first warning about a term that the fix has changed or made, or nil.
func (c *fixChecker) newWarning(fixed *Target) *api.TargetWarning {
	written := map[string]bool{}
	if c.spec.Type == Compound {
		for _, w := range wholeWord(c.spec.source()).split() {
			written[w.text] = true
		}
	}
	for _, t := range fixed.terms {
		if t.warning != nil && t.word.group == "" && !written[t.word.text] {
			return t.warning
		}
	}
	return nil
}

// checkAll replaces the fix of each warning by one that works, or by none.
func (c *fixChecker) checkAll(warnings []api.TargetWarning) {
	for i := range warnings {
		w := &warnings[i]
		w.Fix = c.working(w.Fix, w.FixTgtType)
		if w.Fix == nil {
			w.FixTgtType = nil
		}
	}
}

// apply gives the edited text, or nil if nothing is edited or nothing is left.
func apply(source string, edits []edit) *string {
	if len(edits) == 0 {
		return nil
	}
	var fixed []rune
	text := []rune(source)
	at := 0
	for _, e := range edits {
		fixed = append(fixed, text[at:e.start]...)
		fixed = append(fixed, []rune(e.text)...)
		at = e.end
	}
	fixed = append(fixed, text[at:]...)
	if len(fixed) == 0 {
		return nil
	}
	return new(string(fixed))
}
