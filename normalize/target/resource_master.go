package target

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
)

// expectsResource is the master's test of one term on a registered resource.
func (p *predictor) expectsResource(t *term, resource *Resource) Match {
	early := p.run.rules.EarlyResources
	switch t.Type {
	case Glob:
		return p.globExpects(t, resource)
	case PCRE:
		if early {
			return No
		}
		return t.expects(&Minion{ID: resource.ID}, &p.run)
	case List:
		return t.expects(&Minion{ID: resource.ID}, &p.run)
	case Grain, GrainPCRE:
		return p.grainsExpect(t, resource)
	case ResourceType:
		return t.resources.matches(resource, p.run.rules)
	case ManagingMinion:
		if early { // The term is then a glob on minions, which also finds a resource by its id.
			return matchIf(resource.ID == t.pattern)
		}
		reachable := p.reachesResources && p.fleet.Minion(t.pattern) != nil
		return min(sameName(resource.Minion, t.pattern), matchIf(reachable))
	}
	return No
}

// globExpects tries a glob on a resource.
// Outside a compound, one with a wildcard also takes in the resources of its minions.
func (p *predictor) globExpects(t *term, resource *Resource) Match {
	if !hasWildcard(t.pattern) {
		return matchIf(resource.ID == t.pattern)
	}
	if !p.run.rules.EarlyResources && t.glob.Match(resource.ID) {
		return Yes
	}
	manager := p.fleet.Minion(resource.Minion)
	switch {
	case !t.inCompound && resource.Minion == "":
		return Undetermined
	case t.inCompound || manager == nil:
		return No
	}
	return t.expects(manager, &p.run)
}

func (p *predictor) grainsExpect(t *term, resource *Resource) Match {
	switch {
	case p.fleet.NoDataCache:
		return No
	case resource.Grains == nil:
		return Undetermined
	case resource.Grains.Len() == 0:
		return No
	case t.onResourceID != nil && !p.run.rules.EarlyResources:
		return matchIf(t.onResourceID(resource.ID, &p.run))
	}
	return t.accepts(&Minion{ID: resource.ID, Grains: resource.Grains}, &p.run)
}

// resourceIDTest gives the master's test for a term on the grain resource_id, and nil for any other.
// The master answers that term from the id alone: it keeps the case, and a regular expression may match anywhere.
func resourceIDTest(t *term) func(id string, r *run) bool {
	key, pattern, _ := strings.Cut(t.pattern, t.delimiter())
	if key != "resource_id" || pattern == "" || strings.Contains(pattern, t.delimiter()) {
		return nil
	}
	if t.Type != GrainPCRE {
		glob := pyre.CompileGlob(pattern)
		return func(id string, _ *run) bool { return glob.Match(id) }
	}
	re, err := pyre.Compile(pattern)
	if err != nil {
		return nil
	}
	return func(id string, r *run) bool { return r.try(re.Search, id) }
}
