package target

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// ResourceMatch is a resource on which a job would run, or might.
type ResourceMatch struct {
	Resource
	Match Match
}

// Reaches gives the resources on which a job would run once it is published, in the fleet's order.
// Each managing minion decides by its own rules.
// Salt keeps a few functions, such as saltutil.find_job, from all resources.
func (m *Matcher) Reaches(fleet Fleet) ([]ResourceMatch, error) {
	p := m.newPredictor(fleet)
	reached := p.reached()
	return reached, p.run.err
}

func (p *predictor) reached() (reached []ResourceMatch) {
	for i := range p.fleet.Resources {
		if answer := p.runsOn(&p.fleet.Resources[i]); answer != No {
			reached = append(reached, ResourceMatch{p.fleet.Resources[i], answer})
		}
	}
	return reached
}

func (p *predictor) runsOn(resource *Resource) Match {
	m := p.matcher
	r := &p.run
	manager := p.fleet.Minion(resource.Minion)
	if resource.Minion == "" {
		manager = &Minion{} // It is not known, and is taken to have the master's release.
	}
	if manager == nil || m.minion != nil {
		return No
	}
	rules := m.settings.minionRules(manager)
	if rules.NoResources {
		return No
	}
	r.beginDecision(rules)
	answer := r.decide(m.root, func(t *term) Match { return picks(t, resource, r) })
	switch {
	case r.raised:
		return No
	case rules.EarlyResources && m.implicitAnd:
		return No
	case rules.EarlyResources:
		return answer
	case m.compound && !m.reachesResources():
		return No
	case m.settings.Rules.EarlyResources || answer == No:
		return answer
	}
	return min(answer, p.assigns(resource))
}

// assigns reports whether the master names the resource in the job, without which its minion passes over it.
// It names those that it expects, but for an id that has several types, unless a lone T@ says which.
func (p *predictor) assigns(resource *Resource) Match {
	m := p.matcher
	namesakes := p.fleet.ResourcesNamed(resource.ID)
	loneType := m.words == 1 && m.terms[0].Type == ResourceType
	if len(namesakes) > 1 && !loneType {
		return No
	}
	return p.expects(resource.ID, p.fleet.Minion(resource.ID))
}

// picks is the managing minion's test of one term on a resource.
func picks(t *term, resource *Resource, r *run) Match {
	if r.rules.EarlyResources {
		return picksEarly(t, resource, r)
	}
	switch t.Type {
	case Glob:
		return globPicks(t, resource)
	case PCRE, Grain, GrainPCRE:
		return t.accepts(&Minion{ID: resource.ID, Grains: resource.Grains}, r)
	case List:
		return matchIf(t.trimmedIDs()[resource.ID])
	case ResourceType:
		return min(matchIf(t.inCompound), t.resources.matches(resource, r.rules))
	case ManagingMinion:
		return min(matchIf(t.inCompound), sameName(resource.Minion, t.pattern))
	}
	return No
}

// globPicks tries a glob on a resource's id. Outside a compound, one with a wildcard is also tried on its minion's.
func globPicks(t *term, resource *Resource) Match {
	switch {
	case t.glob.Match(resource.ID):
		return Yes
	case t.inCompound || !hasWildcard(t.pattern):
		return No
	case resource.Minion == "":
		return Undetermined
	}
	return matchIf(t.glob.Match(resource.Minion))
}

// picksEarly is picks under Rules.EarlyResources. Such a minion runs a job on all its resources
// whenever it has no test for the target's type, whether or not the target matches the minion.
func picksEarly(t *term, resource *Resource, r *run) Match {
	asMinion := &Minion{ID: resource.ID, Grains: resource.Grains}
	switch {
	case t.Type == List:
		return matchIf(t.trimmedIDs()[resource.ID])
	case t.Type == Grain || t.Type == GrainPCRE:
		if !t.inCompound {
			return t.withColon().accepts(asMinion, r)
		}
		if t.word.text[2:] != t.pattern { // It has a delimiter of its own.
			return No
		}
		return t.accepts(asMinion, r)
	case !t.inCompound:
		return matchIf(t.Type != Glob || hasWildcard(t.pattern) || t.pattern == resource.ID)
	case t.Type == PCRE:
		return t.accepts(asMinion, r)
	case t.Type == ResourceType:
		return t.resources.matches(resource, r.rules)
	}
	return No
}

// onlyResourceTerms reports whether a compound has no other terms than T@ and M@.
// Under Rules.EarlyResources a minion does not run such a job itself.
func (m *Matcher) onlyResourceTerms() bool {
	return m.compound && !slices.ContainsFunc(m.terms, func(t *term) bool { return !onResources(t.Type) })
}

// trimmed gives a list's items as a minion compares them with the ids of its resources.
func trimmed(items []any) map[string]bool {
	ids := make(map[string]bool, len(items))
	for _, item := range items {
		ids[strings.TrimFunc(value.Str(item), space)] = true
	}
	return ids
}
