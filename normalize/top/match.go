package top

import (
	"cmp"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Match is one state that a minion gets.
type Match struct {
	Saltenv, SLS string
	// Entry is the target that gives it.
	Entry *Entry
	// Certain is false where that depends on data which is not known.
	Certain bool
}

// Match gives a minion's states in Salt's order: by environment, then as they are listed.
// A state top keeps a name that comes twice, and a pillar top drops it.
// managed holds the minion's resources. The error is an *Error, unless a target is past one of our limits.
func (t *Top) Match(minion target.Minion, managed ...target.Resource) ([]Match, error) {
	if t.pillar {
		minion.Pillar = value.NewMap() // The pillar is not compiled yet.
		managed = nil                  // The master asks itself for resources, and has none.
	}
	m := matching{minion: minion, managed: managed, rank: map[string]int{}, left: leftovers{}}
	for _, entry := range t.Entries {
		if err := m.try(entry, true); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(m.found, func(a, b Match) int { return cmp.Compare(m.rank[a.Saltenv], m.rank[b.Saltenv]) })
	if !t.pillar {
		return m.found, nil
	}
	given := map[[2]string]bool{}
	return slices.DeleteFunc(m.found, func(match Match) bool {
		state := [2]string{match.Saltenv, match.SLS}
		again := given[state]
		given[state] = again || match.Certain
		return again
	}), nil
}

type matching struct {
	minion  target.Minion
	managed []target.Resource
	found   []Match
	left    leftovers
	// rank orders the environments by their first match.
	rank map[string]int
}

func (m *matching) try(written *Entry, certain bool) error {
	e := m.left.current(written)
	answer, err := e.accepts(m.minion, m.managed)
	if err != nil || answer == target.No {
		return err
	}
	certain = certain && answer == target.Yes
	if certain && e.itemError != nil {
		return e.itemError
	}
	if certain && !e.reader.Pillar {
		m.left.use(written)
	}
	m.rankEnv(e.Saltenv)
	for _, item := range e.Items {
		if item.Subfilter == nil {
			m.rankEnv(item.Saltenv)
			m.found = append(m.found, Match{item.Saltenv, item.SLS, e, certain})
		} else if err := m.try(item.Subfilter, certain); err != nil {
			return err
		}
	}
	return nil
}

func (m *matching) rankEnv(env string) {
	if _, ok := m.rank[env]; !ok {
		m.rank[env] = len(m.rank)
	}
}

// accepts tries the target. One that is merely malformed misses, as it does in Salt.
func (e *Entry) accepts(minion target.Minion, managed []target.Resource) (target.Match, error) {
	if e.typeError != nil {
		return target.No, e.typeError
	}
	if e.Spec.Type == DataType {
		return target.Undetermined, nil
	}
	if !e.reader.targeting().OnMinion(minion).Knows(e.Spec.Type) {
		return target.No, e.unknownType()
	}
	answer, err := e.matcher.Accepts(minion, managed...)
	switch {
	case errors.Is(err, target.ErrLimit):
		return target.No, err
	case errors.Is(err, target.ErrRaises):
		return target.No, e.File.fails(Raises, "Salt stops at the target %s: %s", value.Repr(e.Spec.Tgt), err)
	}
	return answer, nil
}
