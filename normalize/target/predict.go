package target

import (
	"cmp"
	"errors"
	"iter"
	"slices"
)

// Prediction is what the master works out before it publishes.
type Prediction struct {
	// Minions holds the ids that are expected to answer: first minions, then resources.
	// If there are none, nothing is published.
	Minions []string
	// Missing holds the items of a list that name no accepted key and no resource.
	Missing []any
}

// Predict is the master's check_minions. It leaves out a minion that is Cached
// and whose data is nil, unless the data does not matter. After an error the
// master expects nobody, unless the error is ErrLimit.
func (m *Matcher) Predict(fleet Fleet) (Prediction, error) {
	m = m.onMaster()
	unread := m.compound && fleet.NoDataCache
	if f := m.masterFault(); f != nil && (!unread || errors.Is(f.cause, ErrLimit)) {
		return Prediction{}, f.withoutFix()
	}
	var prediction Prediction
	p := m.newPredictor(fleet)
	for id, minion := range p.candidates() {
		if p.expects(id, minion) == Yes {
			prediction.Minions = append(prediction.Minions, id)
		}
	}
	if p.run.err != nil {
		return Prediction{}, p.run.err
	}
	if !unread {
		prediction.Missing = m.missing(fleet, false)
	}
	return prediction, nil
}

// HoldsMinion reports whether the master selects a minion, and would do so too if it had all the minion's data.
func (m *Matcher) HoldsMinion(minion Minion) bool {
	p := m.newPredictor(Fleet{})
	selected := p.expects(minion.ID, &minion) == Yes
	if selected && !minion.Cached {
		minion.Cached = true // Data that is nil is then undetermined, and not guessed.
		selected = p.expects(minion.ID, &minion) == Yes
	}
	return selected && p.run.err == nil
}

// HoldsResource reports whether the master selects the fleet's resource of this id.
func (m *Matcher) HoldsResource(fleet Fleet, id string) bool {
	p := m.newPredictor(fleet)
	return p.expects(id, nil) == Yes && p.run.err == nil
}

// masterFault says why the master selects nobody at all, if that is so.
func (m *Matcher) masterFault() *fault {
	if m.Uses(Range) {
		return cmp.Or(m.master, faultAt(span{}, "the master does not evaluate range expressions"))
	}
	return cmp.Or(m.master, m.invalidID)
}

// A predictor reads one target over one fleet as the master does. The master works on sets
// of ids, in which a minion and a resource of the same id are one member.
type predictor struct {
	matcher          *Matcher
	fleet            Fleet
	run              run
	reachesResources bool
	// fails is set if the master selects nobody at all.
	fails bool
}

func (m *Matcher) newPredictor(fleet Fleet) *predictor {
	return &predictor{
		matcher: m, fleet: fleet, run: run{noDataCache: fleet.NoDataCache},
		reachesResources: m.compound && m.onMaster().reachesResources(), fails: m.onMaster().masterFault() != nil,
	}
}

// candidates gives each id that the master may expect, once, with its minion if it has one.
func (p *predictor) candidates() iter.Seq2[string, *Minion] {
	return func(yield func(string, *Minion) bool) {
		for i := range p.fleet.Minions {
			if !yield(p.fleet.Minions[i].ID, &p.fleet.Minions[i]) {
				return
			}
		}
		for _, id := range p.otherIDs() {
			if !yield(id, nil) {
				return
			}
		}
	}
}

// otherIDs gives the ids of resources, and those that T@ terms spell out, unless a minion has the same.
func (p *predictor) otherIDs() []string {
	ids := p.matcher.onMaster().namedResources()
	for i := range p.fleet.Resources {
		ids = append(ids, p.fleet.Resources[i].ID)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		_, isMinion := findMinion(p.fleet.Minions, id)
		return isMinion
	})
}

// namedResources gives the ids that T@ terms spell out.
func (m *Matcher) namedResources() (ids []string) {
	for _, t := range m.terms {
		if id, ok := t.namedResource(m.settings.Rules); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *term) namedResource(rules Rules) (id string, ok bool) {
	if t.Type != ResourceType || rules.NoResources {
		return "", false
	}
	return t.resources.literalID(rules)
}

// expects reports whether the master expects an answer from an id. minion is nil if no minion has the id.
func (p *predictor) expects(id string, minion *Minion) Match {
	m := p.matcher.onMaster()
	r := &p.run
	rules := p.matcher.settings.Rules
	if m.compound && p.fleet.NoDataCache {
		return matchIf(rules.GuessesCompounds && minion != nil)
	}
	if p.fails {
		return No
	}
	var resources []Resource
	if !rules.NoResources {
		resources = p.fleet.ResourcesNamed(id)
	}
	r.beginDecision(rules)
	r.outsider = minion == nil && (len(resources) == 0 || !p.reachesResources || rules.EarlyResources)
	return r.decide(m.root, func(t *term) Match {
		if named, ok := t.namedResource(rules); ok {
			return matchIf(named == id)
		}
		answer := No
		if minion != nil {
			answer = t.expects(minion, r)
		}
		for i := range resources {
			answer = max(answer, p.expectsResource(t, &resources[i]))
		}
		return answer
	})
}

// missing gives the listed items that are not in the fleet. The master leaves out those after a `not`.
func (m *Matcher) missing(fleet Fleet, negatedToo bool) (missing []any) {
	if !m.Uses(List) {
		return nil
	}
	known := make(map[string]bool, len(fleet.Minions)+len(fleet.Resources))
	for i := range fleet.Minions {
		known[fleet.Minions[i].ID] = true
	}
	for i := range fleet.Resources {
		known[fleet.Resources[i].ID] = true
	}
	for _, t := range m.terms {
		for _, item := range t.listed {
			if id, ok := item.(string); (!ok || !known[id]) && (negatedToo || !t.negated) {
				missing = append(missing, item)
			}
		}
	}
	return missing
}
