package acl

import (
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// ReadsSecrets gives the minions whose results may be read in somebody else's job of this secrecy.
// It says nothing of the right to read the job at all.
func (r *Rights) ReadsSecrets(secrecy normalize.Secrecy) Minions {
	switch {
	case secrecy == normalize.NotSecret || r.Full():
		return Minions{all: true}
	case secrecy == normalize.MinionPillar, secrecy == normalize.AllPillar && r.ReadsPillar().All():
		return r.ReadsPillar()
	}
	return Minions{}
}

// HasID is Has for a minion of a fleet. One that the fleet lacks passes only the rules that go by id.
func (m Minions) HasID(id string, fleet target.Fleet) bool {
	if minion := fleet.Minion(id); minion != nil {
		return m.Has(*minion)
	}
	return m.Has(target.Minion{ID: id})
}
