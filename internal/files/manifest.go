package files

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

// recheck is how long a manifest is trusted while no watch reports anything. After that the backends look at what
// they cannot watch: where links lead, git's refs, and directories for which there was no watch left.
const recheck = 200 * time.Millisecond

// Manifest is an environment at one moment. It never changes.
type Manifest struct {
	Root *tree.Node
	// layers are all backends', and linkLayers those of the last backend that has a symlink_list.
	layers, linkLayers []*tree.Dir
	states             func() []api.SLS
}

type manifestKey struct{ env, backends string }

// follower keeps one environment's manifest current.
type follower struct {
	backends []backend

	mu        sync.Mutex
	manifest  *Manifest
	checkedAt time.Time
	changes   uint64
}

// Manifest gives an environment as it is now. The same pointer means that nothing has changed.
func (s *Server) Manifest(ctx context.Context, env string) (*Manifest, error) {
	return s.ManifestOf(ctx, env, "")
}

// ManifestOf is Manifest for some of the backends, named as in the fileserver runner's argument. Empty means all.
func (s *Server) ManifestOf(ctx context.Context, env, backends string) (*Manifest, error) {
	key := manifestKey{env, backends}
	if err := checkEnv(key.env); err != nil {
		return nil, err
	}
	setup := s.current()
	f := setup.manifests.Get(key, func() *follower { return &follower{backends: s.choose(setup.backends, key.backends)} })
	f.mu.Lock()
	defer f.mu.Unlock()
	changes := s.disk.Changes()
	if f.manifest == nil || changes != f.changes || time.Since(f.checkedAt) > recheck {
		err := f.update(ctx, key.env)
		if errors.Is(err, tree.ErrNoEnvironment) {
			return nil, s.unknownEnvironment(ctx, key.env)
		} else if err != nil {
			return nil, err
		}
		f.checkedAt = time.Now()
		f.changes = changes
	}
	return f.manifest, nil
}

func (f *follower) update(ctx context.Context, env string) error {
	next := &Manifest{}
	known := false
	for _, b := range f.backends {
		layers, err := b.Layers(ctx, env)
		if err != nil && !errors.Is(err, tree.ErrNoEnvironment) {
			return err
		}
		known = known || err == nil
		next.layers = append(next.layers, layers...)
		if b.name != "minionfs" {
			next.linkLayers = layers
		}
	}
	if !known {
		return tree.ErrNoEnvironment
	}
	var previous *tree.Node
	if f.manifest != nil {
		previous = f.manifest.Root
	}
	next.Root = tree.Merge(next.layers, previous)
	if next.Root != previous {
		next.states = sync.OnceValue(next.findStates)
		f.manifest = next
	}
	return nil
}

// States gives the names that cp.list_states gives, in order. Callers share the result, and must not change it.
func (m *Manifest) States() []api.SLS { return m.states() }

func (m *Manifest) findStates() []api.SLS {
	paths := map[string]string{}
	for _, entry := range m.Root.Entries(true) {
		stem, isState := strings.CutSuffix(entry.Path, ".sls")
		if entry.Dir || !isState {
			continue
		}
		stem = strings.TrimSuffix(stem, "/init")
		// Of the files that share a name, Salt can read only those without a dot, and tries web.sls before web/init.sls.
		name := strings.ReplaceAll(stem, "/", ".")
		if first := paths[name]; first == "" || !strings.Contains(stem, ".") && strings.Count(first, ".") > 1 {
			paths[name] = entry.Path
		}
	}
	states := make([]api.SLS, 0, len(paths))
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		states = append(states, api.SLS{Name: name, Path: paths[name]})
	}
	return states
}

// Names is Salt's file_list or dir_list.
func (m *Manifest) Names(dirs bool) []string {
	entries := m.Root.Entries(true)
	names := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.Dir == dirs && entry.Listed {
			names = append(names, entry.Path)
		}
	}
	return names
}

// EmptyDirs is Salt's empty_dir_list: the directories that are empty in any root.
func (m *Manifest) EmptyDirs() []string {
	paths := []string{}
	for _, layer := range m.layers {
		layer.Walk("", func(at string, dir *tree.Dir) {
			if dir.Empty {
				paths = append(paths, at)
			}
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Links is Salt's symlink_list, which holds only the last backend's links, and there the last root's.
func (m *Manifest) Links() map[string]string {
	links := map[string]string{}
	for _, layer := range m.linkLayers {
		layer.Walk("", func(at string, dir *tree.Dir) {
			if dir.Link != "" {
				links[at] = dir.Link
			}
			for _, file := range dir.Files {
				if file.Link != "" {
					links[tree.Join(at, file.Name)] = file.Link
				}
			}
		})
	}
	return links
}
