package files

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

const (
	// A Watcher looks every minLookPause, or as much more rarely as keeps it to 2% of a core.
	minLookPause     = time.Second
	maxLookPause     = time.Minute
	lookPausePerWork = 50
	// maxStartWait is how long Start waits for files that have not been read before.
	maxStartWait = 2 * time.Second
	// maxChanges is how many changes to an environment are reported one by one.
	maxChanges = 1000
)

// Watcher reports changes to the files of the backends that are on the disk. It never asks the master.
type Watcher struct {
	server        *Server
	start         func()
	wanted, ready chan struct{}
	// known holds each environment as it was last seen.
	known map[string]*follower
}

// NewWatcher makes a watcher, which costs nothing until Start.
func (s *Server) NewWatcher() *Watcher {
	w := &Watcher{server: s, wanted: make(chan struct{}), ready: make(chan struct{}), known: map[string]*follower{}}
	w.start = sync.OnceFunc(func() { close(w.wanted) })
	return w
}

// Start has Run begin, and waits a moment for its first look, after which every change is reported.
func (w *Watcher) Start(ctx context.Context) {
	w.start()
	select {
	case <-w.ready:
	case <-ctx.Done():
	case <-time.After(maxStartWait):
	}
}

// Run reports changes from Start until ctx ends.
func (w *Watcher) Run(ctx context.Context, report func(api.FileChange)) {
	select {
	case <-w.wanted:
	case <-ctx.Done():
		return
	}
	w.look(ctx, func(api.FileChange) {})
	close(w.ready)
	for pause := minLookPause; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		start := time.Now()
		w.look(ctx, report)
		pause = min(max(time.Since(start)*lookPausePerWork, minLookPause), maxLookPause)
	}
}

// look compares each environment with the last look. One that cannot be read now counts as unchanged.
func (w *Watcher) look(ctx context.Context, report func(api.FileChange)) {
	local := slices.DeleteFunc(slices.Clone(w.server.current().backends), func(b backend) bool { return !b.local })
	for _, b := range local {
		envs, _ := b.Envs(ctx) // A caller who lists them gets the error.
		for _, env := range envs {
			if w.known[env] == nil && env != "__env__" {
				w.known[env] = &follower{}
			}
		}
	}
	for env, f := range w.known {
		before := f.manifest
		f.backends = local
		switch err := f.update(ctx, env); {
		case errors.Is(err, tree.ErrNoEnvironment):
			if delete(w.known, env); before != nil {
				report(api.FileChange{Saltenv: env, Action: api.FileDeleted})
			}
		case err != nil:
		case before == nil:
			report(api.FileChange{Saltenv: env, Action: api.FileCreated, ETag: api.Known(f.manifest.Root.ETag)})
		default:
			for _, change := range changesBetween(env, before.Root, f.manifest.Root) {
				report(change)
			}
		}
	}
}

func changesBetween(env string, before, after *tree.Node) (changes []api.FileChange) {
	few := tree.Diff(before, after, func(was, now *tree.Entry) bool {
		switch {
		case now == nil:
			changes = append(changes, api.FileChange{Saltenv: env, Path: was.Path, Action: api.FileDeleted})
		case was == nil:
			changes = append(changes, api.FileChange{Saltenv: env, Path: now.Path, Action: api.FileCreated, ETag: api.Known(now.ETag)})
		default:
			changes = append(changes, api.FileChange{Saltenv: env, Path: now.Path, Action: api.FileModified, ETag: api.Known(now.ETag)})
		}
		return len(changes) <= maxChanges
	})
	if !few {
		return []api.FileChange{{Saltenv: env, Action: api.FileModified, ETag: api.Known(after.ETag)}}
	}
	return changes
}
