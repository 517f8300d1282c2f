package files

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

const (
	// A Watcher scans every minScanPause, or less often to stay within 2% of a core.
	minScanPause     = time.Second
	maxScanPause     = time.Minute
	scanPausePerWork = 50
	// maxStartWait is how long Start waits for files that have not been read before.
	maxStartWait = 2 * time.Second
	// maxChanges is how many changes to an environment are reported one by one.
	maxChanges = 1000
	// maxFollowed bounds the environments whose files are compared, as each tag of a git repository is one.
	maxFollowed = 32
)

// Watcher reports changes to the files of the backends that are on the disk. It never asks the master.
type Watcher struct {
	server        *Server
	start         func()
	wanted, ready chan struct{}
	// known holds each environment of the last scan. It is nil for one whose files are not followed.
	known map[string]*follower
}

// NewWatcher makes a watcher, which costs nothing until Start.
func (s *Server) NewWatcher() *Watcher {
	w := &Watcher{server: s, wanted: make(chan struct{}), ready: make(chan struct{}), known: map[string]*follower{}}
	w.start = sync.OnceFunc(func() { close(w.wanted) })
	return w
}

// Start has Run begin, and waits a moment for its first scan, after which every change is reported.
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
	w.scan(ctx, func(api.FileChange) {})
	close(w.ready)
	for pause := minScanPause; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		start := time.Now()
		w.scan(ctx, report)
		pause = min(max(time.Since(start)*scanPausePerWork, minScanPause), maxScanPause)
	}
}

// scan compares each environment with the last scan. One that cannot be read now counts as unchanged.
func (w *Watcher) scan(ctx context.Context, report func(api.FileChange)) {
	local := slices.DeleteFunc(slices.Clone(w.server.current().backends), func(b backend) bool { return !b.local })
	envs, err := environmentsOf(ctx, local)
	if err != nil {
		return // A caller who lists them gets the error.
	}
	before := w.known
	w.known = make(map[string]*follower, len(envs))
	for i, env := range envs {
		f, existed := before[env]
		if i >= maxFollowed {
			f = nil
		} else {
			f = cmp.Or(f, &follower{})
			f.backends = local
			f.compare(ctx, env, report)
		}
		w.known[env] = f
		if !existed {
			report(api.FileChange{Saltenv: env, Action: api.FileCreated, ETag: f.etag()})
		}
		delete(before, env)
	}
	for env := range before {
		report(api.FileChange{Saltenv: env, Action: api.FileDeleted})
	}
}

// environmentsOf names each environment once, with base first.
func environmentsOf(ctx context.Context, backends []backend) (envs []string, _ error) {
	seen := map[string]bool{"__env__": true}
	for _, b := range backends {
		named, err := b.Envs(ctx)
		if err != nil {
			return nil, err
		}
		for _, env := range named {
			switch {
			case seen[env]:
			case env == DefaultEnv:
				envs = slices.Insert(envs, 0, env)
			default:
				envs = append(envs, env)
			}
			seen[env] = true
		}
	}
	return envs, nil
}

// compare reports what has changed since the follower last read its environment.
func (f *follower) compare(ctx context.Context, env string, report func(api.FileChange)) {
	before := f.manifest
	if err := f.update(ctx, env); err != nil || before == nil {
		return
	}
	for _, change := range changesBetween(env, before.Root, f.manifest.Root) {
		report(change)
	}
}

func (f *follower) etag() *string {
	if f == nil || f.manifest == nil {
		return nil
	}
	return api.Known(f.manifest.Root.ETag)
}

func changesBetween(env string, before, after *tree.Node) (changes []api.FileChange) {
	few := tree.Diff(before, after, func(was, now *tree.Entry) bool {
		change := api.FileChange{Saltenv: env, Action: api.FileModified}
		if now == nil {
			change.Path = was.Path
			change.Action = api.FileDeleted
		} else {
			change.Path = now.Path
			change.ETag = api.Known(now.ETag)
		}
		if was == nil {
			change.Action = api.FileCreated
		}
		changes = append(changes, change)
		return len(changes) <= maxChanges
	})
	if !few {
		return []api.FileChange{{Saltenv: env, Action: api.FileModified, ETag: api.Known(after.ETag)}}
	}
	return changes
}
