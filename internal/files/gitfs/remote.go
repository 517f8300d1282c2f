package gitfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
)

const (
	// refsAge is how long a reading of the refs is used.
	refsAge = 100 * time.Millisecond
	// maxCheckouts bounds the commits of one remote that are kept described.
	maxCheckouts = 64
)

var (
	errNotCloned = errors.New("the master has not cloned the remote")
	errNoCommit  = errors.New("the remote has no commit for the environment")
)

// remote is one clone.
type remote struct {
	settings
	hashes *hashes.Cache
	// notCloned stands in for the remote until the master has cloned it.
	notCloned *checkout
	checkouts tree.Recent[checkoutKey, *slot]

	mu      sync.Mutex
	current *refs
	// idle holds opened clones, each of which serves one reader at a time.
	idle sync.Pool
}

// refs is one reading of a clone's references.
type refs struct {
	readAt time.Time
	// byName is nil if there is no clone.
	byName map[string]plumbing.Hash
	envs   []string
	// commits remembers which commit a branch, a tag or a hash leads to.
	commits sync.Map
}

type checkoutKey struct {
	commit           plumbing.Hash
	root, mountpoint string
}

func newRemote(s settings, cache *hashes.Cache) *remote {
	warning := fmt.Sprintf("the master has not cloned the gitfs remote %s; see its log, or run: salt-run fileserver.update", s.label)
	return &remote{
		settings: s, hashes: cache,
		notCloned: &checkout{layer: &tree.Dir{Warnings: []string{warning}}},
		checkouts: tree.Recent[checkoutKey, *slot]{Limit: maxCheckouts},
	}
}

// with lends fn an opened clone. The master may have fetched or repacked since it was opened, which makes objects
// seem missing, so a failure is tried again on a new one.
func (r *remote) with(fn func(*clone) error) error {
	if c, ok := r.idle.Get().(*clone); ok && fn(c) == nil {
		r.idle.Put(c)
		return nil
	}
	c := openClone(r.gitDir)
	err := fn(c)
	if err == nil {
		r.idle.Put(c)
	}
	return err
}

func (r *remote) refs() (*refs, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil && time.Since(r.current.readAt) < refsAge {
		return r.current, nil
	}
	now := &refs{}
	if _, err := os.Stat(r.gitDir); !os.IsNotExist(err) {
		if now.byName, err = openClone(r.gitDir).references(); err != nil {
			return nil, err
		}
	}
	var names []string
	// Branches sort before tags.
	for _, full := range slices.Sorted(maps.Keys(now.byName)) {
		if branch, ok := strings.CutPrefix(full, "refs/remotes/"); ok && slices.Contains(r.refTypes, "branch") {
			names = append(names, branch[strings.Index(branch, "/")+1:])
		} else if tag, ok := strings.CutPrefix(full, "refs/tags/"); ok && slices.Contains(r.refTypes, "tag") {
			names = append(names, tag)
		}
	}
	now.envs, now.readAt = r.environments(names), time.Now()
	r.current = now
	return now, nil
}

// checkout gives what the remote serves in an environment.
func (r *remote) checkout(ctx context.Context, env string) (*checkout, error) {
	refs, err := r.refs()
	if err != nil {
		return nil, err
	}
	if !r.exposed(env) || r.ref(env) == "" {
		return nil, errNoCommit
	}
	if refs.byName == nil {
		return nil, errNotCloned
	}
	var key checkoutKey
	if key.commit, err = r.commit(refs, r.ref(env)); errors.Is(err, errNoCommit) && r.fallback != "" {
		key.commit, err = r.commit(refs, r.fallback)
	}
	if err != nil {
		return nil, err
	}
	key.root, key.mountpoint = r.placement(env)
	return r.checkouts.Get(key, func() *slot { return &slot{key: key} }).get(ctx, r)
}

// commit tries a name as each of gitfs_ref_types in turn.
func (r *remote) commit(refs *refs, name string) (commit plumbing.Hash, err error) {
	if known, ok := refs.commits.Load(name); ok {
		commit, _ = known.(plumbing.Hash)
	} else if err = r.with(func(c *clone) (err error) {
		commit, err = c.resolve(refs.byName, r.refTypes, name)
		return err
	}); err != nil {
		return commit, err
	}
	refs.commits.Store(name, commit)
	if commit.IsZero() {
		return commit, errNoCommit
	}
	return commit, nil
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
