package target

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// Rules say how one release of Salt reads targets. The zero Rules are those of the newest release,
// and each field names a way in which an older one differs.
type Rules struct {
	// ExactKeys says that a dict's key matches only a pattern that is the same text.
	// Otherwise a key is matched as a value is: by glob or regular expression, in any case.
	ExactKeys bool
	// ExpectsUncached says that the master expects a minion without cached data to match any grain or pillar term.
	ExpectsUncached bool
	// ListsKeyFolder says that the master tries a glob or a list on the names in its key folder. Otherwise
	// it asks its key store, which splits a glob at commas and refuses a list that has an invalid id.
	ListsKeyFolder bool
	// GuessesCompounds says that a master without a data cache expects every minion to match a compound.
	// Otherwise it expects none.
	GuessesCompounds bool
	// KeepsEmptyGroup says that the master reads the word N@, with no name, as a glob, as minions do.
	// Otherwise it drops the word.
	KeepsEmptyGroup bool
	// NoResources says that there are no resources, so that T@ and M@ start no term.
	NoResources bool
	// EarlyResources says that resources are matched as in the first releases that had them.
	EarlyResources bool
}

// Settings are what the reading of a target depends on. The zero Settings are those of
// a fleet on the newest release, with no nodegroups.
type Settings struct {
	Nodegroups *value.Map
	// Rules are the master's.
	Rules Rules
	// RulesOf gives the rules of a minion from its grain saltversion. If it is nil or gives false,
	// the minion has the master's rules.
	RulesOf func(saltversion string) (Rules, bool)
	// TopFile says that the target stands in a top file, where T@ selects the minions that manage such a resource.
	TopFile bool
}

// minionRules gives the rules by which a minion decides.
func (s Settings) minionRules(m *Minion) Rules {
	if s.RulesOf == nil || m.Grains == nil {
		return s.Rules
	}
	grain, _ := m.Grains.Lookup("saltversion")
	version, _ := grain.(string)
	if rules, ok := s.RulesOf(version); ok {
		return rules
	}
	return s.Rules
}

// OnMinion gives the settings with a minion's rules in place of the master's.
func (s Settings) OnMinion(minion Minion) Settings {
	s.Rules = s.minionRules(&minion)
	return s
}

// Knows reports whether the release has a matcher of that name that a job or a top file can use.
func (s Settings) Knows(tgtType string) bool {
	return slices.Contains(Types, tgtType) || onResources(tgtType) && !s.Rules.NoResources
}
