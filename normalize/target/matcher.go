package target

import (
	"cmp"
	"errors"
	"slices"
)

// A Matcher reads a published target as the master and minions do, however
// malformed it is. It is safe for concurrent use. Its errors are api.InvalidTarget.
type Matcher struct {
	root     *node
	terms    []*term
	compound bool
	pillar   bool
	// master and minion say why that side selects nobody at all.
	master, minion *fault
}

// Fleet is the minions whose keys are accepted, and the resources that the master has registered.
type Fleet struct {
	// Minions is sorted by id.
	Minions []Minion
	// Resources is sorted by id, then by type. It is empty before Salt 3008.
	Resources []Resource
	// NoDataCache says that minion_data_cache is off. The master then expects
	// every minion to answer any compound, grain, pillar or address target.
	NoDataCache bool
}

// Prediction is what the master works out before it publishes.
type Prediction struct {
	// Minions are expected to answer. If there are none, nothing is published.
	Minions []string
	// Missing holds the items of a list that name no accepted key.
	Missing []any
}

// Uses reports whether any term has one of the types.
func (m *Matcher) Uses(types ...string) bool {
	return slices.ContainsFunc(m.terms, func(t *term) bool { return slices.Contains(types, t.Type) })
}

// UsesPillar reports whether any term reads pillar data.
func (m *Matcher) UsesPillar() bool { return m.pillar }

// Accepts is the minion's own decision whether a job is for it.
func (m *Matcher) Accepts(minion Minion) (Match, error) {
	if m.minion != nil {
		return No, m.minion.withoutFix()
	}
	var r run
	if answer := r.decide(m.root, &minion, false); !r.raised && r.err == nil {
		return answer, nil
	}
	return No, r.err
}

// Predict is the master's check_minions. It leaves out a minion that is Cached
// and whose data is nil, unless the data does not matter. After an error the
// master expects nobody, unless the error is ErrLimit.
func (m *Matcher) Predict(fleet Fleet) (Prediction, error) {
	var p Prediction
	unread := m.compound && fleet.NoDataCache
	if f := cmp.Or(m.master, m.rangeFault()); f != nil && (!unread || errors.Is(f.cause, ErrLimit)) {
		return p, f.withoutFix()
	}
	r := run{noDataCache: fleet.NoDataCache}
	for i := range fleet.Minions {
		if minion := &fleet.Minions[i]; unread || r.decide(m.root, minion, true) == Yes {
			p.Minions = append(p.Minions, minion.ID)
		}
	}
	if r.err != nil {
		return Prediction{}, r.err
	}
	if !unread {
		p.Missing = m.missing(fleet, false)
	}
	return p, nil
}

func (m *Matcher) rangeFault() *fault {
	if !m.Uses(Range) {
		return nil
	}
	return faultAt(place{}, "the master does not evaluate range expressions")
}

// missing gives the listed items that are not in the fleet. The master leaves out those after a `not`.
func (m *Matcher) missing(fleet Fleet, negatedToo bool) (missing []any) {
	if !m.Uses(List) {
		return nil
	}
	known := make(map[string]bool, len(fleet.Minions))
	for i := range fleet.Minions {
		known[fleet.Minions[i].ID] = true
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
