package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// maxLinks is how many links in a row gitfs follows.
	maxLinks = 100
	// maxLinkText is more than any system takes as the text of a link.
	maxLinkText = 4096
	// maxEntries and maxDepth bound a commit: git trees can share subtrees, so a tiny repository can hold billions of paths.
	maxEntries = 2_000_000
	maxDepth   = 500
)

// checkout is what a remote serves at one commit. It never changes.
type checkout struct {
	remote *remote
	layer  *tree.Dir
	// blobs gives the object of each ETag.
	blobs map[string]plumbing.Hash
	// unmounted is the layer before it is put at its mountpoint.
	unmounted *tree.Dir
}

// slot makes a checkout once, however many ask for it.
type slot struct {
	key  checkoutKey
	mu   sync.Mutex
	done atomic.Pointer[checkout]
}

func (s *slot) get(ctx context.Context, r *remote) (*checkout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done := s.done.Load(); done != nil {
		return done, nil
	}
	err := r.with(func(c *clone) error {
		b := builder{clone: c, checkout: &checkout{remote: r, blobs: map[string]plumbing.Hash{}}}
		err := b.build(ctx, s.key)
		if err == nil {
			s.done.Store(b.checkout)
		}
		return err
	})
	return s.done.Load(), err
}

type builder struct {
	*clone
	*checkout
	commit  *object.Commit
	entries int
}

func (b *builder) build(ctx context.Context, key checkoutKey) (err error) {
	if b.commit, err = object.GetCommit(b.storage, key.commit); err != nil {
		return err
	}
	top, err := b.lookup(b.commit, key.root)
	if err != nil || !top.isDir() {
		b.layer = &tree.Dir{}
		return err
	}
	if b.unmounted, err = b.dir(ctx, key.root, top); err != nil {
		return err
	}
	b.unmounted.Sort()
	dated := map[plumbing.Hash]*tree.Dir{}
	for _, other := range b.remote.checkouts.Values() {
		if done := other.done.Load(); done != nil && done.unmounted != nil && other.key.root == key.root {
			dated[other.key.commit] = done.unmounted
		}
	}
	err = b.date(ctx, b.commit, key.root, b.unmounted, dated)
	b.layer = tree.Mount(key.mountpoint, b.unmounted)
	return err
}

// dir describes the directory at a path of the repository. gitfs applies no ignore patterns.
func (b *builder) dir(ctx context.Context, at string, found item) (*tree.Dir, error) {
	items, err := b.folder(found)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	if b.entries += len(items); b.entries > maxEntries || strings.Count(at, "/") > maxDepth {
		return nil, fmt.Errorf("commit %s has more than %d paths, or paths more than %d deep", b.commit.Hash, maxEntries, maxDepth)
	}
	dir := &tree.Dir{Name: path.Base(at), Backend: backendName, Listed: true}
	for name, child := range items {
		childPath := tree.Join(at, name)
		switch {
		case !utf8.ValidString(name) || name == "" || name == "." || name == ".." || strings.Contains(name, "/"):
			dir.Warnings = append(dir.Warnings, fmt.Sprintf("%q in %s is left out: its name is not UTF-8, or is no file name", childPath, b.remote.label))
		case child.isDir():
			sub, err := b.dir(ctx, childPath, child)
			if err != nil {
				return nil, err
			}
			dir.Dirs = append(dir.Dirs, sub)
		default:
			file, err := b.file(childPath, child)
			if err != nil {
				return nil, err
			}
			dir.Files = append(dir.Files, file)
		}
	}
	return dir, nil
}

// file describes a blob. A link is followed inside the repository, even out of the root, but not through a link to a directory.
func (b *builder) file(at string, found item) (file tree.File, err error) {
	file = tree.File{Name: path.Base(at), Listed: true, Meta: tree.Meta{Backend: backendName}}
	for hops := 1; found.isLink() && hops < maxLinks; hops++ {
		var text []byte
		if err = b.read(found.hash, func(data io.Reader) (err error) {
			text, err = io.ReadAll(io.LimitReader(data, maxLinkText))
			return err
		}); err != nil {
			return file, err
		}
		file.Link = cmp.Or(file.Link, string(text))
		at = path.Join(path.Dir(at), strings.TrimLeft(path.Clean(string(text)), "/"))
		if found, err = b.lookup(b.commit, at); err != nil {
			return file, err
		}
	}
	if found.hash.IsZero() || found.isDir() || found.isLink() {
		return file, nil
	}
	sum, err := b.sum(found.hash)
	file.State, file.ETag, file.Size = tree.Served, sum.ETag, sum.Size
	b.blobs[sum.ETag] = found.hash
	return file, err
}

func (b *builder) sum(blob plumbing.Hash) (hashes.Sum, error) {
	source := "git:" + blob.String()
	sum, ok := b.remote.hashes.Get(source, "")
	if ok {
		return sum, nil
	}
	err := b.read(blob, func(data io.Reader) (err error) {
		sum.ETag, sum.Size, err = normalize.FileETag(data)
		return err
	})
	if err == nil {
		b.remote.hashes.Put(source, "", sum)
	}
	return sum, err
}
