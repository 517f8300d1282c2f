package fleet

import (
	"cmp"
	"slices"

	"github.com/saltgate/saltgate/normalize/target"
)

// A snapshot is the accepted minions at one moment, sorted by id. It never changes once it is published.
type snapshot struct {
	target.Fleet
	// versions goes with Minions, index by index.
	versions []version
	ring     *keyring
	// marks is how many of the inventory's marks it has taken up.
	marks uint64
	// complete is false if an update failed halfway. The next one starts from it, and no read sees it.
	complete bool
}

func (s *snapshot) covers(ring *keyring, marks uint64) bool {
	return s.complete && s.ring == ring && s.marks >= marks
}

func (s *snapshot) find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Minions, id, func(m target.Minion, id string) int { return cmp.Compare(m.ID, id) })
}

// gone gives the minions that were accepted, and whose key has been deleted.
func (s *snapshot) gone(ring *keyring) (ids []string) {
	if s.ring == nil || slices.Equal(s.ring.lists[acceptedList], ring.lists[acceptedList]) {
		return nil
	}
	for i := range s.Minions {
		if id := s.Minions[i].ID; !ring.has(acceptedList, id) && !ring.has(rejectedList, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// draft gives a copy for the keyring's minions, and the ids that are new in it.
func (s *snapshot) draft(ring *keyring) (next *snapshot, added []string) {
	ids := ring.lists[acceptedList]
	next = &snapshot{Fleet: s.Fleet, versions: make([]version, len(ids)), ring: ring}
	next.Minions = make([]target.Minion, len(ids))
	old := 0
	for i, id := range ids {
		for old < len(s.Minions) && s.Minions[old].ID < id {
			old++
		}
		if old < len(s.Minions) && s.Minions[old].ID == id {
			next.Minions[i], next.versions[i] = s.Minions[old], s.versions[old]
		} else {
			added = append(added, id)
		}
		next.Minions[i].ID = id
	}
	return next, added
}
