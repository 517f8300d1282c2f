package acl

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/link"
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

// Has reports whether a minion is surely in the set, as the master reads the rules. It is stricter than
// the master in one way: a rule that depends on data which is not cached does not hold the minion.
func (m Minions) Has(minion target.Minion) bool {
	return m.all || slices.ContainsFunc(m.targets, func(rule *target.Matcher) bool { return rule.HoldsMinion(minion) })
}

// HasResource reports whether the master would allow a job on the resource of this id.
// A rule that holds a minion does not thereby hold its resources.
func (m Minions) HasResource(fleet target.Fleet, id string) bool {
	return m.all || slices.ContainsFunc(m.targets, func(rule *target.Matcher) bool { return rule.HoldsResource(fleet, id) })
}

// Covers reports whether the master would allow one job on all of ids, of minions and resources.
// A single rule must hold them all.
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
func (r *Rights) Local(call link.Call) Minions {
	if matchesAny(call.Fun, r.blacklisted) {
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
		case !r.targetsHoldNobody:
			set.targets = append(set.targets, rule.minions)
		}
	}
	return set
}
