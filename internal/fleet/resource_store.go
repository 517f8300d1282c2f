package fleet

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/target"
)

// registryChanges says whose resources may have changed since the last read.
type registryChanges struct {
	minions map[string]bool
	all     bool
}

// A registrySource says which minion manages each resource.
type registrySource interface {
	// invalidate takes note of changes that its next read must cover.
	invalidate(registryChanges)
	// read gives the sorted entries, and whether they may differ from those that it last gave.
	read(ctx context.Context, ring *keyring) (entries []registry.Entry, changed bool, err error)
}

// resourceStore keeps the resources of one location. It reads only for a request, and then only what has changed.
type resourceStore struct {
	registry registrySource
	// grains is nil unless they are in files. They are never asked for: resource.show_grains takes no
	// normalize.PrivateMark, so its result would be shown to everybody who may read jobs.
	grains *resourceBank

	// reading guards the sources and latest.
	reading *semaphore.Weighted
	latest  []target.Resource

	mu      sync.Mutex
	changes registryChanges
}

// newResourceStore gives nil for a release without resources.
func (s *Service) newResourceStore(where location) *resourceStore {
	if !where.release.HasResources() {
		return nil
	}
	store := &resourceStore{reading: semaphore.NewWeighted(1), changes: registryChanges{minions: map[string]bool{}}}
	if where.registry.CacheDir == "" {
		store.registry = newMasterRegistry(s.opts.Reader, where)
	} else {
		store.registry = &registryFiles{files: where.registry, log: s.opts.Log}
	}
	if where.dataDir != "" {
		store.grains = &resourceBank{banks: dataBanks{where.dataDir}, log: s.opts.Log}
	}
	return store
}

// mark says that a minion may have registered other resources.
func (r *resourceStore) mark(minion string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes.minions[minion] = true
	if len(r.changes.minions) > maxIDs {
		r.changes = registryChanges{minions: map[string]bool{}, all: true}
	}
}

func (r *resourceStore) markAll() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes.all = true
}

func (r *resourceStore) takeChanges() registryChanges {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.changes
	r.changes = registryChanges{minions: map[string]bool{}}
	return taken
}

// read gives the resources as they are now, sorted by id and type. Nobody may change them.
func (r *resourceStore) read(ctx context.Context, ring *keyring) ([]target.Resource, error) {
	if r == nil {
		return nil, nil
	}
	if err := r.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.reading.Release(1)
	r.registry.invalidate(r.takeChanges())
	entries, changed, err := r.registry.read(ctx, ring)
	if err != nil {
		return nil, err
	}
	if changed || len(entries) > 0 && r.grains != nil && r.grains.stale() {
		r.latest = r.withGrains(entries)
	}
	return r.latest, nil
}

func (r *resourceStore) withGrains(entries []registry.Entry) (resources []target.Resource) {
	for _, entry := range entries {
		resources = append(resources, target.Resource{ID: entry.ID, Type: entry.Type, Minion: entry.Minion})
	}
	if r.grains != nil {
		r.grains.fill(resources)
	}
	return resources
}

// resourceKey is the master's name for a resource, in its registry and its cache.
func resourceKey(r target.Resource) string { return r.Type + ":" + r.ID }
