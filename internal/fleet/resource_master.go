package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// masterRegistry works the registry out through a master on another host, which has no function that shows it.
// A glob on minions also selects their resources, and the keys of their cached grains tell their types.
type masterRegistry struct {
	reader link.Reader
	// hasGrains says that the master caches grains.
	hasGrains bool
	// announced says that the master fires an event when a minion registers its resources.
	announced bool

	// managed holds the ids of each minion's resources. A minion that it lacks must be asked about.
	managed map[string][]string
	// since is when managed was last emptied.
	since time.Time
	// ring holds the keys as they were when managed last had every accepted minion.
	ring *keyring
	// outdated says that entries must be made again.
	outdated bool
	entries  []registry.Entry
}

func newMasterRegistry(reader link.Reader, where location) *masterRegistry {
	return &masterRegistry{
		reader: reader, hasGrains: !where.noDataCache, announced: !where.noDataCache && !where.noDataEvents,
		managed: map[string][]string{}, since: time.Now(), outdated: true,
	}
}

func (m *masterRegistry) invalidate(n registryChanges) {
	if n.all || !m.announced && time.Since(m.since) > quietMasterSweepAge {
		m.managed = map[string][]string{}
		m.since = time.Now()
		m.ring = nil
		m.outdated = true
	}
	for minion := range n.minions {
		m.outdated = m.outdated || len(m.managed[minion]) > 0
		delete(m.managed, minion)
		m.ring = nil
	}
}

func (m *masterRegistry) read(ctx context.Context, ring *keyring) ([]registry.Entry, bool, error) {
	if ring != m.ring {
		if err := m.askAboutNew(ctx, ring); err != nil {
			return nil, false, err
		}
		m.ring = ring
	}
	if !m.outdated {
		return m.entries, false, nil
	}
	types, err := m.types(ctx)
	if err != nil {
		return nil, false, err
	}
	m.entries = entriesOf(m.managed, types)
	m.outdated = false
	return m.entries, true, nil
}

// askAboutNew completes managed. After an error it keeps what it has learned.
func (m *masterRegistry) askAboutNew(ctx context.Context, ring *keyring) error {
	maps.DeleteFunc(m.managed, func(minion string, ids []string) bool {
		return len(ids) == 0 && !ring.has(acceptedList, minion)
	})
	unasked := slices.DeleteFunc(slices.Clone(ring.lists[acceptedList]), func(minion string) bool {
		_, asked := m.managed[minion]
		return asked
	})
	for batch := range slices.Chunk(unasked, batchSize) {
		failures := 0
		if err := m.ask(ctx, ring, batch, &failures); err != nil {
			return err
		}
	}
	return nil
}

// ask learns the resources of some minions. The runner does not say which minion a resource belongs to, or whose
// cached data made it fail. In either case ask splits the minions in two, and asks about each half.
func (m *masterRegistry) ask(ctx context.Context, ring *keyring, minions []string, failures *int) error {
	selected, err := masterData{reader: m.reader}.matching(ctx, globOf(minions))
	if err != nil {
		*failures++
		if !errors.Is(err, api.MasterError) || *failures > maxFailedCalls {
			return err
		}
	}
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(selected)), func(id string) bool { return ring.has(acceptedList, id) })
	if half := len(minions) / 2; half > 0 && (len(ids) > 0 || err != nil) {
		if err := m.ask(ctx, ring, minions[:half], failures); err != nil {
			return err
		}
		return m.ask(ctx, ring, minions[half:], failures)
	}
	if err != nil {
		// This minion's cached data is at fault only if the runner works without it.
		if _, err := (masterData{reader: m.reader}).matching(ctx, globOf(nil)); err != nil {
			return err
		}
	}
	for _, minion := range minions {
		m.managed[minion] = ids
	}
	m.outdated = m.outdated || len(ids) > 0
	return nil
}

// globOf gives a target for which the master selects these minions and their resources. It splits a glob at
// commas, and adds resources only if there is a wildcard. The one here fits nobody, as no id has a slash.
func globOf(minions []string) target.Spec {
	globs := []string{"/*"}
	for _, minion := range minions {
		globs = append(globs, strings.ReplaceAll(pyre.GlobEscape(minion), ",", "?"))
	}
	return target.Spec{Tgt: strings.Join(globs, ","), Type: target.Glob}
}

// types gives the types under which each id has cached grains.
func (m *masterRegistry) types(ctx context.Context) (map[string][]string, error) {
	types := map[string][]string{}
	if !m.hasGrains {
		return types, nil
	}
	result, err := m.reader.ReadRunner(ctx, link.Call{Fun: "resource.list_grains"})
	if err != nil {
		return nil, err
	}
	summaries, isMap := result.(*value.Map)
	if !isMap {
		return nil, api.MasterError.Errorf("the master's resource.list_grains gave no map of resources")
	}
	for key := range summaries.Named() {
		if resourceType, id, ok := strings.Cut(key, ":"); ok {
			types[id] = append(types[id], resourceType)
		}
	}
	return types, nil
}

// entriesOf joins what is known of each id. A resource without grains has no known type, and one whose minion
// has lost its key may have no known minion.
func entriesOf(managed, types map[string][]string) (entries []registry.Entry) {
	managers := map[string]string{}
	for minion, ids := range managed {
		for _, id := range ids {
			managers[id] = max(managers[id], minion) // Always the same one, should two have the id.
		}
	}
	for id, minion := range managers {
		if types[id] == nil {
			entries = append(entries, registry.Entry{ID: id, Minion: minion})
		}
	}
	for id, ofID := range types {
		for _, resourceType := range ofID {
			entries = append(entries, registry.Entry{ID: id, Type: resourceType, Minion: managers[id]})
		}
	}
	slices.SortFunc(entries, registry.Compare)
	return entries
}
