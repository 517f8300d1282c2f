package target

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
)

// Resource is a thing that a minion manages, such as a switch. It has no key, and returns under its own id.
type Resource struct {
	// ID and Type together name the resource. The same id may be registered under several types.
	// Type is empty if it is not known, and so is Minion.
	ID, Type string
	// Minion is the id of the managing minion. Its key may have gone since it registered the resource.
	Minion string
	// Grains is the resource's entry in the master's bank resource_grains. It is empty if the bank has
	// no entry, and nil if the entry is not known.
	Grains Data
}

// A resourcePattern is what follows T@: a type, and after a colon perhaps an id or a glob of ids.
type resourcePattern struct {
	resourceType, id string
	glob             *pyre.GlobPattern
}

func newResourcePattern(text string) resourcePattern {
	resourceType, id, _ := strings.Cut(text, ":")
	return resourcePattern{resourceType, id, pyre.CompileGlob(id)}
}

func (p resourcePattern) matches(resource *Resource, rules Rules) Match {
	ofType := sameName(resource.Type, p.resourceType)
	switch {
	case p.id == "":
		return ofType
	case rules.EarlyResources:
		return min(ofType, matchIf(resource.ID == p.id))
	}
	return min(ofType, matchIf(p.glob.Match(resource.ID)))
}

// sameName compares a resource's type or minion, which may not be known, with the one that a term names.
func sameName(own, named string) Match {
	if own == "" {
		return Undetermined
	}
	return matchIf(own == named)
}

// literalID gives the one id that the pattern spells out, if it does. The master expects that id, registered or not.
func (p resourcePattern) literalID(rules Rules) (id string, ok bool) {
	return p.id, p.resourceType != "" && p.id != "" && (rules.EarlyResources || !hasWildcard(p.id))
}

// readResourceTerm makes the tests of a T@ or M@ term for minions.
// To a release without resources the whole word is a glob.
func (t *term) readResourceTerm() {
	word := pyre.CompileGlob(t.word.text)
	t.resources = newResourcePattern(t.pattern)
	t.readGlob()
	onKeys := t.expects
	t.accepts = func(m *Minion, r *run) Match {
		switch {
		case r.rules.NoResources:
			return matchIf(t.inCompound && word.Match(m.ID))
		case t.Type == ManagingMinion:
			return matchIf(m.ID == t.pattern)
		case t.inCompound && !r.topFile && !r.rules.EarlyResources:
			return No // The job is for the resources, and not for their minion.
		case r.rules.EarlyResources && t.resources.id == "" && strings.HasSuffix(t.pattern, ":"):
			return No // Such a minion looks for a resource whose id is empty.
		}
		answer := No
		for i := range r.managed {
			answer = max(answer, t.resources.matches(&r.managed[i], r.rules))
		}
		return answer
	}
	t.expects = func(m *Minion, r *run) Match {
		switch {
		case r.rules.NoResources:
			return matchIf(word.Match(m.ID))
		case t.Type == ResourceType:
			return No
		case r.rules.EarlyResources:
			return onKeys(m, r)
		}
		return matchIf(m.ID == t.pattern)
	}
}

// reachesResources reports whether a compound has a term of a type that can match a resource. Without one,
// neither M@ nor `not` takes in any resource.
func (m *Matcher) reachesResources() bool {
	return m.Uses(Glob, PCRE, List, Grain, GrainPCRE, ResourceType)
}
