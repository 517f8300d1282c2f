package gitfs

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// maxLinks is how many links in a row gitfs follows.
	maxLinks = 100
	// maxLinkText is more than any system takes as the text of a link.
	maxLinkText = 4096
)

// checkout is what a remote serves at one commit. It never changes.
type checkout struct {
	checkoutKey
	remote *remote
	layer  *tree.Dir
	// blobs gives the object of each ETag.
	blobs map[string]plumbing.Hash
	// unmounted is the layer before it is put at its mountpoint.
	unmounted *tree.Dir
}

type checkoutKey struct {
	commit plumbing.Hash
	placement
	// cli says that the provider is gitcli, which lists some directories that the others do not.
	cli bool
	// release is the master's, which decides where a link leads.
	release release.Release
}

type builder struct {
	*clone
	*checkout
	tip *object.Commit
}

// describe makes a checkout, or gives the equal one that another environment has.
func (r *remote) describe(ctx context.Context, c *clone, key checkoutKey) (*checkout, error) {
	dated := map[plumbing.Hash]*tree.Dir{}
	for _, other := range r.slots.Values() {
		known := other.checkout.Load()
		switch {
		case known == nil:
		case known.checkoutKey == key:
			return known, nil
		case known.unmounted != nil && known.root == key.root && known.cli == key.cli:
			dated[known.commit] = known.unmounted
		}
	}
	made := &checkout{checkoutKey: key, remote: r, layer: &tree.Dir{}, blobs: map[string]plumbing.Hash{}}
	b := builder{clone: c, checkout: made}
	return b.checkout, b.build(ctx, dated)
}

func (b *builder) build(ctx context.Context, dated map[plumbing.Hash]*tree.Dir) (err error) {
	b.tip, err = object.GetCommit(b.storage, b.commit)
	if err != nil {
		return err
	}
	top, err := b.lookup(b.tip, b.root)
	if err != nil {
		return err
	}
	if !top.isDir() {
		if b.cli && b.mountpoint != "" {
			b.layer = tree.Mount(b.mountpoint, &tree.Dir{Backend: backendName, Listed: true})
		}
		return nil
	}
	if _, err := b.measure(top, 0, map[plumbing.Hash]extent{}); err != nil {
		return fmt.Errorf("commit %s: %w", b.commit, err)
	}
	b.unmounted, err = b.dir(ctx, b.root, top)
	if err != nil {
		return err
	}
	b.unmounted.Sort()
	err = b.date(ctx, b.tip, b.root, b.unmounted, dated)
	b.layer = tree.Mount(b.mountpoint, b.unmounted)
	return err
}

// dir describes the directory at a path of the repository. gitfs applies no ignore patterns.
func (b *builder) dir(ctx context.Context, at string, found item) (*tree.Dir, error) {
	items, err := b.folder(found)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir := &tree.Dir{Name: path.Base(at), Backend: backendName, Listed: true}
	for name, child := range items {
		childPath := tree.Join(at, name)
		switch {
		case !utf8.ValidString(name) || name == "" || name == "." || name == ".." || strings.Contains(name, "/"):
			const warning = "%q in %s is left out: its name is not UTF-8, or is no file name"
			dir.Warnings = append(dir.Warnings, fmt.Sprintf(warning, childPath, b.remote.label))
		case child.isSubmodule() && !b.cli:
		case child.isDir() || child.isSubmodule():
			sub, err := b.dir(ctx, childPath, child)
			if err != nil {
				return nil, err
			}
			dir.Dirs = append(dir.Dirs, sub)
		default:
			file, err := b.file(ctx, childPath, child)
			if err != nil {
				return nil, err
			}
			dir.Files = append(dir.Files, file)
		}
	}
	dir.Files = slices.Clone(dir.Files) // Drops the spare capacity that append has left.
	return dir, nil
}

// file describes a blob. A link is followed inside the repository, but not through a link to a directory.
func (b *builder) file(ctx context.Context, at string, found item) (file tree.File, err error) {
	file = tree.File{Name: path.Base(at), Listed: true, Meta: tree.Meta{Backend: backendName}}
	for hops := 1; found.isLink() && hops < maxLinks; hops++ {
		var text []byte
		err = b.read(found.hash, func(data io.Reader) (err error) {
			text, err = io.ReadAll(io.LimitReader(data, maxLinkText))
			return err
		})
		if err != nil {
			return file, err
		}
		file.Link = cmp.Or(file.Link, string(text))
		master, err := b.remote.config.AwaitRelease(ctx)
		if err != nil {
			return file, err
		}
		at = master.Release.GitLinkTarget(at, string(text))
		found, err = b.lookup(b.tip, at)
		if err != nil {
			return file, err
		}
	}
	if found.hash.IsZero() || found.isDir() || found.isLink() || found.isSubmodule() {
		return file, nil
	}
	sum, err := b.sum(ctx, found.hash)
	file.State, file.ETag, file.Size = tree.Served, sum.ETag, sum.Size
	b.blobs[sum.ETag] = found.hash
	return file, err
}

func (b *builder) sum(ctx context.Context, blob plumbing.Hash) (hashes.Sum, error) {
	source := "git:" + blob.String()
	sum, ok := b.remote.hashes.Get(ctx, source, "")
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
