package acl

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/target"
)

// Minions is a set of minions on which something is allowed.
type Minions struct {
	all     bool
	targets []*target.Matcher
}

// All reports whether the set holds every minion, whatever its data.
func (m Minions) All() bool { return m.all }

// None reports whether no rule grants anything.
func (m Minions) None() bool { return !m.all && len(m.targets) == 0 }

// Has reports whether a minion is surely in the set. It is stricter than the master, for which
// a minion without cached data passes every rule on grains or pillar.
func (m Minions) Has(minion target.Minion) bool {
	return m.all || slices.ContainsFunc(m.targets, func(rule *target.Matcher) bool {
		match, err := rule.Accepts(minion)
		return err == nil && match == target.Yes && predicts(rule, target.Fleet{Minions: []target.Minion{minion}}, []string{minion.ID})
	})
}

// Covers reports whether the master would allow one job on all of ids. A single rule must hold them all.
func (m Minions) Covers(fleet target.Fleet, ids []string) bool {
	return m.all || slices.ContainsFunc(m.targets, func(rule *target.Matcher) bool { return predicts(rule, fleet, ids) })
}

func predicts(rule *target.Matcher, fleet target.Fleet, ids []string) bool {
	prediction, _ := rule.Predict(fleet) // A rule that fails holds nobody.
	held := slices.Sorted(slices.Values(prediction.Minions))
	return !slices.ContainsFunc(ids, func(id string) bool {
		_, found := slices.BinarySearch(held, id)
		return !found
	})
}

// Local gives the minions on which the master would allow the call.
// The master also lets everybody run saltutil.find_job, which this does not.
func (r *Rights) Local(call master.Call) Minions {
	if matchesAny(call.Fun, r.barred) {
		return Minions{}
	}
	return r.minionsOf(func(rule rule) bool { return rule.allows(call) })
}

// RunsOn gives the minions on which any function is allowed.
func (r *Rights) RunsOn() Minions {
	return r.minionsOf(func(rule rule) bool {
		return slices.ContainsFunc(rule.grants, func(g grant) bool { return g.fun.Regexp != nil })
	})
}

func (r *Rights) minionsOf(chosen func(rule) bool) (set Minions) {
	for _, rule := range r.rules {
		switch {
		case strings.HasPrefix(rule.word, "@") || !chosen(rule):
		case rule.bare || rule.word == "*":
			return Minions{all: true}
		default:
			set.targets = append(set.targets, rule.minions)
		}
	}
	return set
}
