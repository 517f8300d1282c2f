package target

import (
	"cmp"
	"slices"
)

// Fleet is the minions whose keys are accepted, and the resources that the master has registered.
type Fleet struct {
	// Minions is sorted by id.
	Minions []Minion
	// Resources is sorted by id, then by type. It is empty before Salt 3008.
	Resources []Resource
	// Unlisted holds the accepted minions that are left out of Minions, sorted by id.
	// They are in no answer, and only decide for their resources.
	Unlisted []Minion
	// NoDataCache says that minion_data_cache is off. The master then expects every minion to answer
	// any grain, pillar or address target, and does not read a compound.
	NoDataCache bool
}

// Minion gives the accepted minion that has an id, or nil.
func (f Fleet) Minion(id string) *Minion {
	if i, found := findMinion(f.Minions, id); found {
		return &f.Minions[i]
	}
	if i, found := findMinion(f.Unlisted, id); found {
		return &f.Unlisted[i]
	}
	return nil
}

func findMinion(minions []Minion, id string) (index int, found bool) {
	return slices.BinarySearchFunc(minions, id, func(m Minion, id string) int { return cmp.Compare(m.ID, id) })
}

// ResourcesNamed gives the resources that have an id: one for each type under which it is registered.
func (f Fleet) ResourcesNamed(id string) []Resource {
	start, _ := slices.BinarySearchFunc(f.Resources, id, func(r Resource, id string) int {
		return cmp.Compare(r.ID, id)
	})
	end := start
	for end < len(f.Resources) && f.Resources[end].ID == id {
		end++
	}
	return f.Resources[start:end]
}

// ResourcesByMinion gives the resources under the id of the minion that manages them.
func (f Fleet) ResourcesByMinion() map[string][]Resource {
	managed := map[string][]Resource{}
	for _, resource := range f.Resources {
		managed[resource.Minion] = append(managed[resource.Minion], resource)
	}
	return managed
}
