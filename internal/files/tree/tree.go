// Package tree is what the file server's backends have in common: the layers that they describe their files in,
// and the merge of those layers into the one tree, with ETags, that a minion sees.
package tree

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Errors of a backend.
var (
	// ErrNoEnvironment means that the backend does not answer for the environment.
	ErrNoEnvironment = errors.New("no such environment")
	// ErrNotServed means that the backend passes the request on to the next one.
	ErrNotServed = errors.New("not served")
)

// State says what a request for a file's content gives.
type State uint8

// The states of a file.
const (
	NotServed  State = iota // Salt looks in the next layer.
	Served                  // The content is known.
	Unreadable              // Salt looks no further, and fails to read it.
	Unknown                 // Only the name is known.
)

// Meta describes content. ETag and Size hold when State is Served.
type Meta struct {
	State State
	ETag  string
	Size  int64
	// Time is in seconds since 1970, and 0 when it is not known.
	Time int64
	// Backend is empty when it is not known.
	Backend string
}

// File is a name in a layer. Salt lists and serves by different rules, so it may be either without the other.
type File struct {
	Meta
	Name   string
	Listed bool
	// Link is what symlink_list gives for it, if anything.
	Link string
}

// Dir is a directory of one layer: one file root, one git remote, or all that another backend holds.
// It never changes once it is handed out, so the same pointer means the same content.
type Dir struct {
	Name, Backend string
	Time          int64
	// Listed and Empty say that dir_list and empty_dir_list give it.
	Listed, Empty bool
	Link          string
	// Files and Dirs are sorted by name.
	Files []File
	Dirs  []*Dir
	// Warnings say what could not be described here.
	Warnings []string
	// Unread says that it may hold more than Files and Dirs.
	Unread bool
}

// Mount puts d at the path at, under directories that are not listed.
func Mount(at string, d *Dir) *Dir {
	if at == "" {
		return d
	}
	for _, name := range slices.Backward(strings.Split(at, "/")) {
		named := *d
		named.Name = name
		d = &Dir{Backend: d.Backend, Dirs: []*Dir{&named}}
	}
	return d
}

// Walk calls visit for d, which is at the path at, and for every directory below it.
func (d *Dir) Walk(at string, visit func(at string, d *Dir)) {
	visit(at, d)
	for _, sub := range d.Dirs {
		sub.Walk(Join(at, sub.Name), visit)
	}
}

// Sort puts a directory that is still being built, and all below it, in order.
func (d *Dir) Sort() {
	d.Walk("", func(_ string, d *Dir) {
		slices.SortFunc(d.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
		slices.SortFunc(d.Dirs, func(a, b *Dir) int { return strings.Compare(a.Name, b.Name) })
	})
}

// File finds a file by its path below d.
func (d *Dir) File(at string) (File, bool) {
	first, rest, deeper := strings.Cut(at, "/")
	if deeper {
		byName := func(d *Dir, name string) int { return strings.Compare(d.Name, name) }
		if i, ok := slices.BinarySearchFunc(d.Dirs, first, byName); ok {
			return d.Dirs[i].File(rest)
		}
		return File{}, false
	}
	byName := func(f File, name string) int { return strings.Compare(f.Name, name) }
	if i, ok := slices.BinarySearchFunc(d.Files, first, byName); ok {
		return d.Files[i], true
	}
	return File{}, false
}

// Join adds a name to a path, of which the root's is empty.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split is the reverse of Join.
func Split(at string) (dir, name string) {
	dir, name = path.Split(at)
	return strings.TrimSuffix(dir, "/"), name
}

// Requestable reports whether Salt takes a request for the file at this path. It refuses "../" anywhere, even in
// "dots../f", and reads a leading "|" as the escape mark, so that it would serve another file.
func Requestable(at string) bool {
	return !strings.HasPrefix(at, "|") && !strings.Contains(at, "../")
}
