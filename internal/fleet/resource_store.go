package fleet

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/target"
)

// news says whose resources may have changed since the last read.
type news struct {
	minions map[string]bool
	all     bool
}

func (n news) about(minion string) bool { return n.all || n.minions[minion] }

// A registrySource says which minion manages each resource.
type registrySource interface {
	// hear takes note of news that its next read must cover.
	hear(news)
	// read gives the sorted entries, and whether they may differ from those that it last gave.
	read(ctx context.Context, ring *keyring) (entries []registry.Entry, changed bool, err error)
}

// A resourceGrainsSource gives the grains that the master has cached for resources.
type resourceGrainsSource interface {
	// hear takes note of news that its next fill must cover.
	hear(news)
	// stale reports whether fill may now give other grains than it last did.
	stale() bool
	// fill sets the grains that can be read. One resource's bad data is no error.
	fill(ctx context.Context, resources []target.Resource) error
}

// resourceStore keeps the resources of one location. It reads only for a request, and then only what has changed.
type resourceStore struct {
	registry registrySource
	// grains is nil if the master caches none.
	grains resourceGrainsSource

	// reading guards the sources, latest and complete.
	reading *semaphore.Weighted
	latest  []target.Resource
	// complete is false until a read has succeeded, and again after one has failed.
	complete bool

	mu   sync.Mutex
	news news
}

// newResourceStore gives nil for a release without resources.
func (s *Service) newResourceStore(where location) *resourceStore {
	if !where.release.HasResources() {
		return nil
	}
	store := &resourceStore{reading: semaphore.NewWeighted(1), news: news{minions: map[string]bool{}}}
	if where.registry.CacheDir == "" {
		store.registry = newMasterRegistry(s.opts.Reader, where)
	} else {
		store.registry = &registryFiles{files: where.registry, log: s.opts.Log}
	}
	if where.dataViaMaster() {
		store.grains = &masterResourceGrains{reader: s.opts.Reader, announced: !where.noDataEvents}
	} else if !where.noDataCache {
		store.grains = &resourceBank{banks: dataBanks{where.dataDir}, log: s.opts.Log}
	}
	return store
}

// mark says that a minion may have registered other resources, or other grains for them.
func (r *resourceStore) mark(minion string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.news.minions[minion] = true
	if len(r.news.minions) > maxIDs {
		r.news = news{minions: map[string]bool{}, all: true}
	}
}

func (r *resourceStore) markAll() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.news.all = true
}

func (r *resourceStore) takeNews() news {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.news
	r.news = news{minions: map[string]bool{}}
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
	taken := r.takeNews()
	r.registry.hear(taken)
	if r.grains != nil {
		r.grains.hear(taken)
	}
	wasComplete := r.complete
	r.complete = false
	entries, changed, err := r.registry.read(ctx, ring)
	if err != nil {
		return nil, err
	}
	if changed || !wasComplete || len(entries) > 0 && r.grains != nil && r.grains.stale() {
		if r.latest, err = r.withGrains(ctx, entries); err != nil {
			return nil, err
		}
	}
	r.complete = true
	return r.latest, nil
}

func (r *resourceStore) withGrains(ctx context.Context, entries []registry.Entry) (resources []target.Resource, err error) {
	for _, entry := range entries {
		resources = append(resources, target.Resource{ID: entry.ID, Type: entry.Type, Minion: entry.Minion})
	}
	if r.grains != nil {
		err = r.grains.fill(ctx, resources)
	}
	return resources, err
}

// resourceKey is the master's name for a resource, in its registry and its cache.
func resourceKey(r target.Resource) string { return r.Type + ":" + r.ID }
