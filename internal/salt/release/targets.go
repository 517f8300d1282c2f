package release

import (
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Targeting gives the settings by which a master of this release, and minions of any, read targets.
func (r Release) Targeting(nodegroups *value.Map) target.Settings {
	return target.Settings{Nodegroups: nodegroups, Rules: r.targetRules(), RulesOf: targetRulesOf}
}

func (r Release) targetRules() target.Rules {
	before3008 := !r.since(Release{3008, 0})
	return target.Rules{
		ExactKeys:        !r.since(Release{3006, 28}, Release{3007, 15}, Release{3008, 3}),
		ExpectsUncached:  !r.since(Release{3006, 26}, Release{3007, 15}, Release{3008, 2}),
		ListsKeyFolder:   before3008,
		GuessesCompounds: before3008,
		KeepsEmptyGroup:  !r.since(Release{3008, 7}),
		NoResources:      before3008,
		EarlyResources:   !before3008 && !r.since(Release{3008, 7}),
	}
}

func targetRulesOf(saltversion string) (target.Rules, bool) {
	r, err := Parse(saltversion)
	return r.targetRules(), err == nil
}
