package sim

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const resourceGrainsBank = "resource_grains"

// Resource is a thing that a simulated minion manages.
type Resource struct {
	Type, ID string
	// Grains are added to resource_id, which every resource has.
	Grains *value.Map
}

// resources gives those that the minion manages.
func (n *minion) resources() (managed []target.Resource) {
	for _, r := range n.Resources {
		managed = append(managed, target.Resource{ID: r.ID, Type: r.Type, Minion: n.ID, Grains: r.grains()})
	}
	return managed
}

func (r Resource) grains() *value.Map { return merged(r.Grains, value.NewMap("resource_id", r.ID)) }

// resources gives those that minions have registered, sorted by id and type. As in Salt, they outlast their minion's key.
func (m *Master) resources() []target.Resource {
	if registered := m.registered.Load(); registered != nil {
		return *registered
	}
	return nil
}

// register is a minion telling the master of its resources, which it does when it connects and on saltutil.refresh_pillar.
func (m *Master) register(c *clock, n *minion) {
	if len(n.Resources) > 0 {
		if err := m.writeRegistry(n); err != nil {
			slog.Warn("the simulated master cannot write its registry of resources", "error", err)
		}
	}
	for _, r := range n.Resources {
		m.store(c, resourceGrainsBank, r.Type+":"+r.ID, r.grains())
	}
	m.fire(c, "resource/refresh/"+n.ID, value.NewMap("Resource cache refresh", n.ID))
}

// writeRegistry adds a minion's resources to the registry, but for those that are there already.
func (m *Master) writeRegistry(n *minion) error {
	m.registering.Lock()
	defer m.registering.Unlock()
	order := func(a, b target.Resource) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Type, b.Type)) }
	all := slices.Concat(m.resources(), n.resources())
	slices.SortStableFunc(all, order)
	all = slices.CompactFunc(all, func(a, b target.Resource) bool { return order(a, b) == 0 })
	if len(all) == len(m.resources()) {
		return nil
	}
	m.registered.Store(&all)
	entries := make([]registry.Entry, len(all))
	for i, r := range all {
		entries[i] = registry.Entry{ID: r.ID, Type: r.Type, Minion: r.Minion}
	}
	return m.conf.Load().ResourceRegistry().Write(entries, registry.DefaultCapacity)
}
