package gitfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/release"
)

const (
	// refsAge is how long a reading of the refs is used.
	refsAge = 100 * time.Millisecond
	// maxSlots bounds the branches, tags and commits of one remote that are kept described.
	maxSlots = 64
)

var (
	errNotCloned = errors.New("the master has not cloned the remote")
	errNoCommit  = errors.New("the remote has no commit for the environment")
)

// remote is one clone.
type remote struct {
	settings
	config *config.Source
	hashes *hashes.Cache
	// notCloned stands in for the remote until the master has cloned it.
	notCloned *checkout
	slots     tree.Recent[slotKey, *slot]

	mu      sync.Mutex
	current *refs
	readAt  time.Time
	// idle holds opened clones, each of which serves one download at a time.
	idle sync.Pool
}

// refs is one state of a clone's references.
type refs struct {
	layout
	// version counts the states from 1.
	version int
	// byName is nil if there is no clone.
	byName map[string]plumbing.Hash
	// names are the branches and tags that ref_types allows, and envs the environments that the remote offers.
	names, envs []string
}

// slot follows one branch, tag or commit. It keeps only the checkout that the name leads to now, which may be none.
type slot struct {
	mu sync.Mutex
	// version and release are those of the refs and of the master when it was last resolved.
	version  int
	release  release.Release
	checkout atomic.Pointer[checkout]
}

type slotKey struct {
	ref string
	placement
}

func newRemote(s settings, source *config.Source, cache *hashes.Cache) *remote {
	warning := fmt.Sprintf("the master has not cloned the gitfs remote %s; see its log, or run: "+
		"salt-run fileserver.update", s.label)
	return &remote{
		settings: s, config: source, hashes: cache,
		notCloned: &checkout{layer: &tree.Dir{Warnings: []string{warning}, Unread: true}},
		slots:     tree.Recent[slotKey, *slot]{Limit: maxSlots},
	}
}

// with lends fn an opened clone. The master may have fetched or repacked since it was opened, which makes objects
// seem missing, so a failure is tried again on a new one.
func (r *remote) with(fn func(*clone) error) error {
	if c, ok := r.idle.Get().(*clone); ok && fn(c) == nil {
		r.idle.Put(c)
		return nil
	}
	refs, err := r.refs()
	if err != nil {
		return err
	}
	if refs.byName == nil {
		return errNotCloned
	}
	c := openClone(refs.gitDir)
	err = fn(c)
	if err == nil {
		r.idle.Put(c)
	}
	return err
}

func (r *remote) refs() (*refs, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil && time.Since(r.readAt) < refsAge {
		return r.current, nil
	}
	found, err := r.findClone()
	if err != nil {
		return nil, err
	}
	now := &refs{layout: found, version: 1}
	if now.gitDir != "" {
		now.byName, err = openClone(now.gitDir).references()
		if err != nil {
			return nil, err
		}
	}
	r.readAt = time.Now()
	if r.current != nil {
		if now.layout == r.current.layout && maps.Equal(now.byName, r.current.byName) {
			return r.current, nil
		}
		now.version += r.current.version
	}
	// Branches sort before tags.
	for _, full := range slices.Sorted(maps.Keys(now.byName)) {
		if branch, ok := strings.CutPrefix(full, "refs/remotes/"); ok && slices.Contains(r.refTypes, "branch") {
			now.names = append(now.names, branch[strings.Index(branch, "/")+1:])
		} else if tag, ok := strings.CutPrefix(full, "refs/tags/"); ok && slices.Contains(r.refTypes, "tag") {
			now.names = append(now.names, tag)
		}
	}
	now.envs = r.environments(now.names)
	r.current = now
	return now, nil
}

func (r *remote) cloned() bool {
	refs, err := r.refs()
	return err == nil && refs.byName != nil
}

// checkout gives what the remote serves in an environment.
func (r *remote) checkout(ctx context.Context, env string) (*checkout, error) {
	refs, err := r.refs()
	if err != nil {
		return nil, err
	}
	wanted := r.wanted(refs, env)
	if wanted == "" {
		return nil, errNoCommit
	}
	if refs.byName == nil {
		return nil, errNotCloned
	}
	key := slotKey{wanted, r.placement(env)}
	s := r.slots.Get(key, func() *slot { return &slot{} })
	s.mu.Lock()
	defer s.mu.Unlock()
	running := r.config.Current().Release
	if s.version < refs.version || s.release != running {
		now, err := r.follow(ctx, refs, key, running)
		if err != nil && !errors.Is(err, errNoCommit) {
			return nil, err
		}
		s.checkout.Store(now)
		s.version = refs.version
		s.release = running
	}
	if found := s.checkout.Load(); found != nil {
		return found, nil
	}
	return nil, errNoCommit
}

// follow gives the checkout that a wanted name leads to. It opens a clone of its own, which sees
// every pack, and whose caches go with it.
func (r *remote) follow(ctx context.Context, refs *refs, key slotKey, running release.Release) (*checkout, error) {
	c := openClone(refs.gitDir)
	commit, err := r.commitOf(c, refs, key.ref)
	if err != nil {
		return nil, err
	}
	return r.describe(ctx, c, checkoutKey{commit, key.placement, refs.cli, running})
}

func (r *remote) content(blob plumbing.Hash, meta tree.Meta) (content *tree.Content, err error) {
	err = r.with(func(c *clone) error {
		return c.read(blob, func(data io.Reader) (err error) {
			content, err = tree.Capture(data, meta)
			return err
		})
	})
	if err != nil {
		return nil, r.failure(err)
	}
	return content, nil
}
