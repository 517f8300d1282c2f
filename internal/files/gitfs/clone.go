package gitfs

import (
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/saltgate/saltgate/internal/files/tree"
)

const (
	objectCache = 16 * cache.MiByte
	// maxFolders bounds the decoded git trees that a clone keeps.
	maxFolders = 2048
	// shortestHash is the length below which git takes no abbreviation.
	shortestHash = 4
)

// clone reads the objects of a repository. It is not safe for concurrent use.
type clone struct {
	storage *filesystem.Storage
	folders map[plumbing.Hash]map[string]item
}

// item is what a git tree holds under a name. The zero item is nothing.
type item struct {
	hash plumbing.Hash
	mode filemode.FileMode
}

func (i item) isDir() bool  { return i.mode == filemode.Dir }
func (i item) isLink() bool { return i.mode == filemode.Symlink }

func (i item) isSubmodule() bool { return i.mode == filemode.Submodule }

func openClone(gitDir string) *clone {
	options := filesystem.Options{LargeObjectThreshold: tree.MaxInMemory}
	return &clone{
		storage: filesystem.NewStorageWithOptions(withoutLocks{osfs.New(gitDir)}, cache.NewObjectLRU(objectCache), options),
		folders: map[plumbing.Hash]map[string]item{},
	}
}

// withoutLocks hides the files in which a fetch prepares references. They start empty, which fails a listing of all.
type withoutLocks struct{ billy.Filesystem }

func (w withoutLocks) ReadDir(path string) ([]fs.FileInfo, error) {
	entries, err := w.Filesystem.ReadDir(path)
	return slices.DeleteFunc(entries, func(entry fs.FileInfo) bool { return strings.HasSuffix(entry.Name(), ".lock") }), err
}

func (c *clone) references() (map[string]plumbing.Hash, error) {
	all, err := c.storage.IterReferences()
	if err != nil {
		return nil, err
	}
	byName := map[string]plumbing.Hash{}
	err = all.ForEach(func(ref *plumbing.Reference) error {
		name := ref.Name().String()
		if ref.Type() == plumbing.SymbolicReference {
			ref, _ = storer.ResolveReference(c.storage, ref.Name()) // HEAD leads nowhere, as gitfs checks nothing out.
		}
		if ref != nil {
			byName[name] = ref.Hash()
		}
		return nil
	})
	return byName, err
}

// resolve gives the commit that a name leads to as the first of the ref types that fits, or errNoCommit.
func (c *clone) resolve(refs map[string]plumbing.Hash, refTypes []string, name string) (found plumbing.Hash, err error) {
	for _, refType := range refTypes {
		switch refType {
		case "branch":
			found = refs["refs/remotes/origin/"+name]
		case "tag":
			found = refs["refs/tags/"+name]
		case "sha":
			found, err = c.revision(refs, name)
			if err != nil {
				return found, err
			}
		}
		if !found.IsZero() {
			return c.peel(found)
		}
	}
	return found, errNoCommit
}

// revision reads a name as git does: a reference by its short name, or an object by an unambiguous start of its hash.
// For any other name it gives the zero hash.
func (c *clone) revision(refs map[string]plumbing.Hash, name string) (found plumbing.Hash, _ error) {
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} {
		if named, ok := refs[prefix+name]; ok {
			return named, nil
		}
	}
	if len(name) < shortestHash || !hexadecimal.MatchString(name) {
		return found, nil
	}
	start, _ := hex.DecodeString(name[:len(name)&^1]) // These are pairs of digits.
	candidates, err := c.storage.HashesWithPrefix(start)
	for _, candidate := range candidates {
		// An object is a candidate once for each pack that holds it.
		if candidate != found && strings.HasPrefix(candidate.String(), strings.ToLower(name)) {
			if !found.IsZero() {
				return plumbing.ZeroHash, nil
			}
			found = candidate
		}
	}
	return found, err
}

// peel follows annotated tags to a commit. It gives errNoCommit for any other object.
func (c *clone) peel(hash plumbing.Hash) (plumbing.Hash, error) {
	found, err := object.GetObject(c.storage, hash)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	switch found := found.(type) {
	case *object.Tag:
		return c.peel(found.Target)
	case *object.Commit:
		return hash, nil
	}
	return plumbing.ZeroHash, errNoCommit
}

// folder gives what a directory holds. It is nil for anything else, such as a submodule.
func (c *clone) folder(dir item) (map[string]item, error) {
	if items, ok := c.folders[dir.hash]; ok || !dir.isDir() {
		return items, nil
	}
	decoded, err := object.GetTree(c.storage, dir.hash)
	if err != nil {
		return nil, err
	}
	items := make(map[string]item, len(decoded.Entries))
	for _, entry := range decoded.Entries {
		items[entry.Name] = item{entry.Hash, entry.Mode}
	}
	if len(c.folders) >= maxFolders {
		clear(c.folders)
	}
	c.folders[dir.hash] = items
	return items, nil
}

// lookup gives what a commit has at a path. It follows no links.
func (c *clone) lookup(commit *object.Commit, path string) (item, error) {
	found := item{commit.TreeHash, filemode.Dir}
	if path == "" {
		return found, nil
	}
	for name := range strings.SplitSeq(path, "/") {
		items, err := c.folder(found)
		if err != nil {
			return item{}, err
		}
		found = items[name]
	}
	return found, nil
}

func (c *clone) read(blob plumbing.Hash, fn func(io.Reader) error) error {
	found, err := c.storage.EncodedObject(plumbing.BlobObject, blob)
	if err != nil {
		return err
	}
	data, err := found.Reader()
	if err != nil {
		return err
	}
	return errors.Join(fn(data), data.Close())
}
