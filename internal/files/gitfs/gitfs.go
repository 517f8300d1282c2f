// Package gitfs reads Salt's gitfs backend from the clones in the master's cache. It never fetches or writes:
// what the master has not fetched, it does not serve either.
package gitfs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/config"
)

const backendName = "gitfs"

// Backend is Salt's gitfs backend.
type Backend struct {
	remotes []*remote
}

// New reads the backend's settings once, and follows the master's release.
func New(source *config.Source, cache *hashes.Cache) *Backend {
	b := &Backend{}
	opts := source.Current().Opts
	for _, item := range opts.List("gitfs_remotes") {
		b.remotes = append(b.remotes, newRemote(readSettings(opts, item), source, cache))
	}
	return b
}

// Envs gives the environments of all remotes.
func (b *Backend) Envs(context.Context) (envs []string, err error) {
	for _, r := range b.remotes {
		refs, err := r.refs()
		if err != nil {
			return nil, r.failure(err)
		}
		envs = append(envs, refs.envs...)
	}
	return envs, nil
}

// Cloned reports whether every remote has a clone that can be read.
func (b *Backend) Cloned() bool {
	return !slices.ContainsFunc(b.remotes, func(r *remote) bool { return !r.cloned() })
}

// ListsDots reports whether Salt's dir_list may hold "." and "..", which are in no layer. gitcli gives those names
// to a remote's root and to the directories above it.
func (b *Backend) ListsDots() bool {
	return slices.ContainsFunc(b.remotes, func(r *remote) bool {
		refs, err := r.refs()
		return err == nil && refs.cli && r.hasRoot()
	})
}

// Layers gives a layer for each remote that has a commit for the environment.
func (b *Backend) Layers(ctx context.Context, env string) (layers []*tree.Dir, err error) {
	checkouts, err := b.checkouts(ctx, env)
	for _, c := range checkouts {
		layers = append(layers, c.layer)
	}
	return layers, err
}

// Find gives the file from the first remote that serves it.
func (b *Backend) Find(ctx context.Context, req tree.Request) (*tree.Source, error) {
	checkouts, err := b.checkouts(ctx, req.Env)
	if err != nil {
		return nil, err
	}
	for _, c := range checkouts {
		if file, ok := c.layer.File(req.Path); ok && file.State == tree.Served {
			return &tree.Source{Meta: file.Meta, Open: func(context.Context) (*tree.Content, error) {
				return c.remote.content(c.blobs[file.ETag], file.Meta)
			}}, nil
		}
	}
	return nil, tree.ErrNotServed
}

func (b *Backend) checkouts(ctx context.Context, env string) (checkouts []*checkout, err error) {
	envs, err := b.Envs(ctx)
	if err != nil {
		return nil, err
	}
	named := slices.Contains(envs, env)
	for _, r := range b.remotes {
		if !named && !hexadecimal.MatchString(env) && r.fallback == "" && r.cloned() {
			continue
		}
		c, err := r.checkout(ctx, env)
		switch {
		case err == nil:
			checkouts = append(checkouts, c)
		case errors.Is(err, errNotCloned):
			checkouts = append(checkouts, r.notCloned)
		case !errors.Is(err, errNoCommit):
			return nil, r.failure(err)
		}
	}
	if !named && !slices.ContainsFunc(checkouts, func(c *checkout) bool { return c.remote != nil }) {
		return checkouts, tree.ErrNoEnvironment // A remote without a clone may add to another backend's environment.
	}
	return checkouts, nil
}

// failure is the error for a clone that cannot be read. Leaving its files out would tell clients that they were deleted.
func (r *remote) failure(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, config.ErrReleaseUnknown) {
		return fmt.Errorf("gitfs remote %s: %w", r.label, err)
	}
	return api.Unavailable.Errorf("the master's clone of the gitfs remote %s cannot be read: %w", r.label, err)
}
