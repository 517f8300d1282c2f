package disk

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

// refresh reads a folder again if it may have changed.
func (r *root) refresh(ctx context.Context, f *folder) error {
	if f.own != nil && f.current() {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// Watch before reading, so that no change falls between the two.
	watch, seen := r.disk.watcher.add(f.path, f.entry.identity)
	found, err := readFolder(f.path)
	if err != nil {
		return err
	}
	now := reading{contents: found, path: f.path, watch: watch}
	if f.own == nil || f.failed || !now.equal(f.contents) {
		next := &folder{reading: now, position: f.position}
		if err := r.describe(ctx, next, f); err != nil {
			return err
		}
		*f = *next
	}
	f.watch = now.watch
	f.seen = seen
	return nil
}

func (f *folder) current() bool {
	if f.watch == nil || f.watch.changes.Load() != f.seen {
		return false
	}
	return !slices.ContainsFunc(f.links, func(e entry) bool { return statOf(under(f.path, e.name)) != e.stamp })
}

// describe applies the rules to a new reading. It reuses the entries of old that have not changed.
func (r *root) describe(ctx context.Context, f, old *folder) error {
	f.own = r.bareDir(f)
	if f.problem != "" {
		r.warn(f, f.rel, "cannot be listed: "+f.problem)
		f.own.Unread = !f.hidden
	}
	f.own.Time = f.mtime
	f.own.Empty = f.listed && r.describes && f.problem == "" && len(f.entries) == 0
	if f.outside {
		return nil
	}
	for _, e := range f.entries {
		rel := tree.Join(f.rel, e.name)
		if e.link != "" {
			f.links = append(f.links, e)
		}
		switch {
		case !utf8.ValidString(e.name):
			r.warn(f, rel, "is left out: its name is not UTF-8, which makes Salt's own listings fail; rename it")
		case e.kind == directory:
			f.subs = append(f.subs, r.sub(f, old, e))
		default:
			file, err := r.file(ctx, f, old, e)
			if err != nil {
				return err
			}
			f.own.Files = append(f.own.Files, file)
		}
	}
	f.own.Files = slices.Clone(f.own.Files) // Drops the spare capacity that append has left.
	return ctx.Err()
}

// bareDir describes a directory without its content.
func (r *root) bareDir(f *folder) *tree.Dir {
	dir := &tree.Dir{Name: f.entry.name, Backend: r.backend}
	dir.Listed = f.listed
	if f.listed && r.describes {
		dir.Link = r.linkText(f.path, f.entry)
	}
	return dir
}

func (r *root) sub(parent, old *folder, e entry) *folder {
	byName := func(f *folder, name string) int { return strings.Compare(f.entry.name, name) }
	if i, ok := slices.BinarySearchFunc(old.subs, e.name, byName); ok && old.subs[i].entry == e {
		return old.subs[i]
	}
	rel, path := tree.Join(parent.rel, e.name), under(parent.path, e.name)
	unwalked := e.link != "" && !r.follow
	return &folder{reading: reading{path: path}, position: position{
		entry: e, rel: rel,
		listed:  !parent.hidden && r.lists(rel, e),
		hidden:  parent.hidden || unwalked,
		outside: unwalked && !inside(r.path, path),
	}}
}

func (r *root) file(ctx context.Context, f, old *folder, e entry) (tree.File, error) {
	byName := func(e entry, name string) int { return strings.Compare(e.name, name) }
	if i, ok := slices.BinarySearchFunc(old.entries, e.name, byName); ok && old.entries[i] == e && !old.failed {
		file, _ := old.own.File(e.name)
		return file, nil
	}
	rel, path := tree.Join(f.rel, e.name), under(f.path, e.name)
	file := tree.File{Meta: tree.Meta{Backend: r.backend}, Name: e.name, Listed: !f.hidden && r.lists(rel, e)}
	if file.Listed && r.describes {
		file.Link = r.linkText(path, e)
	}
	if e.kind != regular || !r.serves(rel) || r.confined && e.link != "" && !inside(r.path, path) {
		return file, nil
	}
	meta, err := r.disk.describe(ctx, r.backend, path, e.stamp)
	switch {
	case err == nil:
		file.Meta = meta
	case errors.Is(err, api.Unavailable):
		return file, err
	case errors.Is(err, tree.ErrNotServed):
		f.failed = true // Its directory may be back before the next reading, which would then look the same.
	default:
		file.State = tree.Unreadable
		f.failed = true
		r.warn(f, rel, "cannot be read: "+cause(err))
	}
	return file, nil
}

// linkText is what symlink_list gives for an entry. While links are followed, Salt leaves out one that leads outside
// the root; but it resolves a text that starts with ".." from the link itself, not from the link's directory.
func (r *root) linkText(path string, e entry) string {
	if e.link == "" || !r.follow {
		return e.link
	}
	if !strings.HasPrefix(e.link, "..") {
		path = filepath.Dir(path)
	}
	if rel, err := filepath.Rel(realPath(r.path), realPath(from(path, e.link))); err != nil || strings.HasPrefix(rel, "..") {
		return ""
	}
	return e.link
}

func (r *root) warn(f *folder, rel, problem string) {
	if !f.hidden {
		f.own.Warnings = append(f.own.Warnings, fmt.Sprintf("%q %s", r.shown(rel), problem))
	}
}
