package disk

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

// anyEnv, in file_roots, answers for every environment that is not named, and stands for its name in paths.
const anyEnv = "__env__"

// Roots is Salt's roots backend.
type Roots struct {
	*settings
	disk  *Disk
	byEnv map[string][]string
}

// Roots reads file_roots. Like the master, it expands globs once.
func (d *Disk) Roots(opts *value.Map) *Roots {
	b := &Roots{settings: readSettings(opts), disk: d, byEnv: map[string][]string{}}
	for env, patterns := range opts.Map("file_roots").All() {
		var paths []string
		for _, pattern := range value.Strings(patterns) {
			if !filepath.IsAbs(pattern) {
				pattern = "/" + pattern // A daemon's working directory is the root.
			}
			paths = append(paths, config.Expand(pattern)...)
		}
		b.byEnv[value.Str(env)] = paths
	}
	return b
}

// Envs gives the keys of file_roots.
func (b *Roots) Envs(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(b.byEnv)), nil
}

// Layers gives a layer for each of the environment's roots.
func (b *Roots) Layers(ctx context.Context, env string) ([]*tree.Dir, error) {
	paths, err := b.paths(env)
	var layers []*tree.Dir
	for _, path := range paths {
		if !mayBeFolder(path) {
			continue
		}
		layer, err := b.disk.root(rootKey{b.settings, path}, b.rules(path)).layer(ctx)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return layers, err
}

// Find gives the file from the first root that serves it.
func (b *Roots) Find(ctx context.Context, req tree.Request) (*tree.Source, error) {
	paths, err := b.paths(req.Env)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		if req.Root != nil && *req.Root != i {
			continue
		}
		if source, err := b.disk.find(ctx, b.rules(path), req.Path); !errors.Is(err, tree.ErrNotServed) {
			return source, err
		}
	}
	return nil, tree.ErrNotServed
}

func (b *Roots) paths(env string) ([]string, error) {
	if paths, named := b.byEnv[env]; named {
		return paths, nil
	}
	templates, wild := b.byEnv[anyEnv]
	if !wild {
		return nil, tree.ErrNoEnvironment
	}
	paths := make([]string, len(templates))
	for i, template := range templates {
		paths[i] = strings.ReplaceAll(template, anyEnv, env)
	}
	return paths, nil
}

// rules test ignore patterns on the relative path for a listing, and on the absolute one for serving.
func (b *Roots) rules(path string) rules {
	return rules{
		backend: "roots", path: path, follow: b.follow, confined: !b.follow, describes: true,
		lists:  func(rel string, e entry) bool { return (e.link == "" || !b.ignoreLinks) && !b.ignored(rel) },
		serves: func(rel string) bool { return !b.ignored(under(path, rel)) },
	}
}
