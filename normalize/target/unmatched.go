package target

import (
	"fmt"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxHints bounds the terms and ids of one target for which a nearest name is looked up.
const maxHints = 5

// Audience says what warnings may tell of a fleet.
type Audience struct {
	// Scope follows the words "matches no minion" where the fleet is only a part, as in " that you may see".
	Scope string
	// Shown gives the fleet without the grains and pillar that may be matched on but not shown.
	// It is called at most once, and only if a term matches nobody.
	Shown func() Fleet
}

// Unmatched warns of each term that matches nobody in the fleet, and of each listed id that nobody has.
// It leaves out the terms that already have a warning, and those that it has not reached within TimeLimit.
func (t *Target) Unmatched(fleet Fleet, audience Audience) []api.TargetWarning {
	u := &unmatched{
		adviser: adviser{spec: t.spec, settings: t.settings, source: t.spec.source()},
		fleet:   fleet, audience: audience, predictor: t.newPredictor(fleet),
	}
	u.walk(t.root, false)
	(&fixChecker{spec: t.spec, settings: t.settings}).checkAll(u.warnings)
	return u.warnings
}

// unmatched is one search for terms that match nobody.
type unmatched struct {
	adviser
	fleet     Fleet
	audience  Audience
	predictor *predictor
	// shown is nil until a hint needs it.
	shown *Fleet
}

func (u *unmatched) walk(n *node, negated bool) {
	for _, child := range n.children {
		u.walk(child, negated != (n.op == opNot))
	}
	switch t := n.term; {
	case t == nil || t.warning != nil || t.touchesParenthesis() || u.done():
	case t.Type == List:
		u.onList(t, negated)
	default:
		u.onTerm(t, negated)
	}
}

func (u *unmatched) done() bool { return len(u.warnings) == MaxWarnings || u.predictor.run.err != nil }

// answers counts a term's answers over a fleet, up to the first Yes.
func (u *unmatched) answers(t *term, fleet Fleet) (count [Yes + 1]int) {
	p := u.predictor
	p.fleet = fleet
	for i := 0; i < len(fleet.Minions) && count[Yes] == 0 && p.run.spend(1); i++ {
		rules := u.settings.Rules
		if delimited(t.Type) {
			rules = u.settings.minionRules(&fleet.Minions[i])
		}
		p.run.beginDecision(rules)
		count[t.accepts(&fleet.Minions[i], &p.run)]++
	}
	p.run.beginDecision(u.settings.Rules)
	for i := 0; i < len(fleet.Resources) && count[Yes] == 0 && p.run.spend(1); i++ {
		count[p.expectsResource(t, &fleet.Resources[i])]++
	}
	return count
}

func (u *unmatched) onTerm(t *term, negated bool) {
	count := u.answers(t, u.fleet)
	if count[Yes] > 0 || count[No] == 0 || u.done() {
		return
	}
	var h hint
	if len(u.warnings) < maxHints {
		h = u.hintFor(t)
	}
	unknown := ""
	if count[Undetermined] > 0 {
		unknown = fmt.Sprintf(" (%d could not be checked)", count[Undetermined])
	}
	subject := "minion"
	if t.Type == ResourceType {
		subject = "resource"
	}
	f := t.word.fault("`%.60s` matches no %s%s%s%s%s", t.word.text, subject, u.audience.Scope, unknown,
		consequence(negated), h.text)
	if h.fix.Tgt == nil {
		u.warn("no_match", f)
	} else {
		u.offer("no_match", f, t, h.fix.Type, value.Str(h.fix.Tgt))
	}
}

func consequence(negated bool) string {
	if negated {
		return ", so `not` leaves nobody out by it"
	}
	return ""
}

func (u *unmatched) onList(t *term, negated bool) {
	if len(u.fleet.Minions) == 0 {
		return
	}
	items := value.Strings(t.listed)
	if _, isText := t.Tgt.(string); isText {
		items = strings.Split(t.pattern, ",")
	}
	end := t.word.end - length(t.source()) - 1
	for _, id := range items {
		item := word{text: id, span: span{end + 1, end + 1 + length(id)}, group: t.word.group}
		end = item.end
		if item.group != "" {
			item.span = t.word.span
		}
		_, isMinion := findMinion(u.fleet.Minions, id)
		if id != "" && !isMinion && len(u.fleet.ResourcesNamed(id)) == 0 && !u.done() {
			u.onUnknownID(item, negated)
		}
	}
}

func (u *unmatched) onUnknownID(id word, negated bool) {
	var nearest string
	var sure bool
	if len(u.warnings) < maxHints {
		nearest, sure = nearestName(id.text, idsOf(u.fleet))
	}
	f := id.fault("`%.60s` is the id of no minion%s%s%s", id.text, u.audience.Scope, consequence(negated),
		nearestText("id", nearest))
	if sure && !strings.ContainsFunc(nearest, space) && !strings.Contains(nearest, ",") {
		f.fix = id.rewrite(nearest)
	}
	u.warn("no_match", f)
}
