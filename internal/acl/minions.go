package acl

import (
	"strings"

	"github.com/saltgate/saltgate/internal/master"
)

// Minions is a set of minions on which something is allowed.
type Minions struct {
	all     bool
	targets []string
}

// All reports whether the set holds every minion, whatever its data.
func (m Minions) All() bool { return m.all }

// Local gives the minions on which the master would allow the call.
// The master also lets everybody run saltutil.find_job, which this does not.
func (r *Rights) Local(call master.Call) Minions {
	if matchesAny(call.Fun, r.barred) {
		return Minions{}
	}
	return r.minionsOf(func(rule rule) bool { return rule.allows(call) })
}

func (r *Rights) minionsOf(chosen func(rule) bool) (set Minions) {
	for _, rule := range r.rules {
		switch {
		case strings.HasPrefix(rule.word, "@") || !chosen(rule):
		case rule.bare || rule.word == "*":
			return Minions{all: true}
		default:
			set.targets = append(set.targets, rule.word)
		}
	}
	return set
}
