package target

import "slices"

// A Matcher reads a published target as the master and minions do, however
// malformed it is. It is safe for concurrent use. Its errors are api.InvalidTarget.
type Matcher struct {
	settings Settings
	root     *node
	terms    []*term
	compound bool
	pillar   bool
	// words counts the words of a compound. implicitAnd is set if one has `a not b` for `a and not b`.
	words       int
	implicitAnd bool
	// byRelease is set if a minion's decision may depend on its release.
	byRelease bool
	// master and minion say why that side selects nobody at all. invalidID is one more such reason of the master's.
	master, minion, invalidID *fault
	// shortened is the target without the words that the master drops, if there are any.
	shortened *Matcher
}

// onMaster gives the target as the master reads it.
func (m *Matcher) onMaster() *Matcher {
	if m.shortened != nil {
		return m.shortened
	}
	return m
}

// Uses reports whether any term has one of the types.
func (m *Matcher) Uses(types ...string) bool {
	return slices.ContainsFunc(m.terms, func(t *term) bool { return slices.Contains(types, t.Type) })
}

// UsesPillar reports whether any term reads pillar data.
func (m *Matcher) UsesPillar() bool { return m.pillar }

// Accepts is the minion's own decision whether a job is for the minion itself, by the rules of its release.
// managed holds its resources, which only a T@ term looks at.
func (m *Matcher) Accepts(minion Minion, managed ...Resource) (Match, error) {
	if m.minion != nil {
		return No, m.minion.withoutFix()
	}
	var r run
	answer := m.accepts(&minion, managed, &r)
	if !r.raised && r.err == nil {
		return answer, nil
	}
	return No, r.err
}

func (m *Matcher) accepts(minion *Minion, managed []Resource, r *run) Match {
	rules := m.settings.Rules
	if m.byRelease {
		rules = m.settings.minionRules(minion)
	}
	r.beginDecision(rules)
	r.managed = managed
	r.topFile = m.settings.TopFile
	if rules.EarlyResources && !r.topFile && m.onlyResourceTerms() {
		return No
	}
	return r.decide(m.root, func(t *term) Match { return t.accepts(minion, r) })
}

// Runs gives a test of whether a published job would run on an id, be it a minion's or a resource's.
// An id that the fleet lacks is taken for a minion of which nothing is known. The calls must not be concurrent.
func (m *Matcher) Runs(fleet Fleet) func(id string) (Match, error) {
	p := m.newPredictor(fleet)
	managed := fleet.ResourcesByMinion()
	return func(id string) (Match, error) {
		p.run = run{noDataCache: fleet.NoDataCache} // Each call has its own TimeLimit.
		minion := fleet.Minion(id)
		resources := fleet.ResourcesNamed(id)
		answer := No
		for i := range resources {
			answer = max(answer, p.runsOn(&resources[i]))
		}
		if p.run.err != nil || minion == nil && len(resources) > 0 {
			return answer, p.run.err
		}
		if minion == nil {
			minion = &Minion{ID: id}
		}
		own, err := m.Accepts(*minion, managed[id]...)
		return max(answer, own), err
	}
}
