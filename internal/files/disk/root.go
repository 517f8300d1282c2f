package disk

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/files/tree"
)

// Salt follows links until the system refuses, which with two loops in a tree is never. These bound the walk.
const (
	maxThroughLinks = 1_000_000 // Entries that one root reaches through links to directories.
	maxInLoops      = 20_000    // Of those, entries below a link that leads back to one of its own parents.
	folderCost      = 10        // A directory counts as this many entries.
)

// rules say how a backend lists and serves one folder. Their paths are relative to it.
type rules struct {
	backend, path string
	// prefix is where the folder appears in the environment.
	prefix string
	// follow walks links to directories. confined refuses to serve what resolves outside the folder.
	follow, confined bool
	lists            func(rel string, e entry) bool
	serves           func(rel string) bool
	// describes says that the backend has empty_dir_list and symlink_list.
	describes bool
}

// root follows one folder.
type root struct {
	rules
	disk *Disk
	used time.Time // Guarded by the Disk's lock.

	mu  sync.Mutex
	top *folder
}

// folder is one directory under a root, as it was last read. A link to a directory makes a folder of its own.
type folder struct {
	reading
	position

	seen  uint64 // The watch's count of changes just before the folder was read.
	links []entry
	own   *tree.Dir // All but the subdirectories.
	subs  []*folder
	dir   *tree.Dir
}

// position is where a folder lies in its parent, and how Salt lists it there.
type position struct {
	entry  entry
	rel    string
	listed bool
	// hidden is set at and below a link that Salt does not follow when it lists. Files there are served, and not listed.
	hidden bool
	// outside says that such a link leads out of the root. All that matters then is whether the folder is empty.
	outside bool
}

type reading struct {
	contents
	path  string
	watch *watch
	// failed says that a file could not be read, which may pass without any change.
	failed bool
}

// layer brings the root up to date. It reads only the directories that a watch has reported or that have none,
// and looks again at where the links lead, which no watch tells.
func (r *root) layer(ctx context.Context) (*tree.Dir, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := entry{stamp: statOf(r.path)}
	if r.top == nil || r.top.entry != now {
		r.top = &folder{reading: reading{path: r.path}, position: position{entry: now}}
	}
	w := walk{root: r}
	if err := w.visit(ctx, r.top, false, false); err != nil {
		return nil, err
	}
	return r.top.dir, nil
}

func (r *root) readings() (all []reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var collect func(f *folder)
	collect = func(f *folder) {
		all = append(all, f.reading)
		for _, sub := range f.subs {
			collect(sub)
		}
	}
	if r.top != nil {
		collect(r.top)
	}
	return all
}

// walk is one pass over a root.
type walk struct {
	*root
	parents              []identity
	throughLinks, looped int
}

func (w *walk) visit(ctx context.Context, f *folder, linked, looping bool) error {
	linked = linked || f.entry.link != ""
	looping = looping || linked && slices.Contains(w.parents, f.entry.identity)
	if looping && w.looped > maxInLoops || linked && w.throughLinks > maxThroughLinks {
		w.cut(f)
		return nil
	}
	if err := w.refresh(ctx, f); err != nil {
		return err
	}
	if linked {
		w.throughLinks += folderCost + len(f.entries)
	}
	if looping {
		w.looped += folderCost + len(f.entries)
	}
	w.parents = append(w.parents, f.entry.identity)
	for _, sub := range f.subs {
		if err := w.visit(ctx, sub, linked, looping); err != nil {
			return err
		}
	}
	w.parents = w.parents[:len(w.parents)-1]
	f.assemble()
	return nil
}

// assemble makes the folder's Dir, unless the one that it has is still right.
func (f *folder) assemble() {
	same := func(sub *folder, dir *tree.Dir) bool { return sub.dir == dir }
	if f.dir != nil && slices.EqualFunc(f.subs, f.dir.Dirs, same) {
		return
	}
	dir := *f.own
	for _, sub := range f.subs {
		dir.Dirs = append(dir.Dirs, sub.dir)
	}
	f.dir = &dir
}

// cut stops the walk at a folder, which stays listed and is marked as unread.
func (w *walk) cut(f *folder) {
	if f.dir != nil && f.own == nil {
		return
	}
	*f = folder{reading: reading{path: f.path}, position: f.position}
	f.dir = w.bareDir(f)
	if !f.hidden {
		const warning = "%q is not walked: links lead to too many entries; remove the links that loop"
		f.dir.Warnings = []string{fmt.Sprintf(warning, w.shown(f.rel))}
		f.dir.Unread = true
	}
}

func (r *root) shown(rel string) string {
	if rel == "" {
		return r.path
	}
	return tree.Join(r.prefix, rel)
}
