package tree

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize"
)

// maxWarnings bounds the warnings that a tree keeps, and the unread directories that it names.
const maxWarnings = 20

// Merge lays the layers over each other, the first on top, as Salt's file server does: a name is listed if any layer
// lists it, and its content comes from the first that serves it. It reuses every part of previous, which may be nil,
// that is unchanged, so a change costs only the directories on its way to the root.
func Merge(layers []*Dir, previous *Node) *Node {
	return merge("", layers, previous)
}

func merge(at string, layers []*Dir, previous *Node) *Node {
	if previous != nil && slices.Equal(layers, previous.layers) {
		return previous
	}
	node := &Node{Entry: Entry{Path: at, Dir: true}, layers: layers, files: mergeFiles(at, layers)}
	byName := map[string][]*Dir{}
	for _, layer := range layers {
		node.Listed = node.Listed || layer.Listed
		node.Backend = cmp.Or(node.Backend, layer.Backend)
		node.Time = max(node.Time, layer.Time)
		node.warn(layer.Warnings)
		for _, sub := range layer.Dirs {
			byName[sub.Name] = append(byName[sub.Name], sub)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		path := Join(at, name)
		sub := merge(path, byName[name], previous.dir(path))
		node.warn(sub.Warnings)
		node.Unread = append(node.Unread, sub.Unread...)
		// An ignored directory's children stay, and bring it back with them.
		if sub.Listed || sub.Size > 0 {
			node.dirs = append(node.dirs, sub)
		}
	}
	if len(node.Unread) > maxWarnings || slices.ContainsFunc(layers, func(layer *Dir) bool { return layer.Unread }) {
		node.Unread = []string{at}
	}
	node.summarize()
	return node
}

func mergeFiles(at string, layers []*Dir) []Entry {
	var all []*File
	for _, layer := range layers {
		for i := range layer.Files {
			all = append(all, &layer.Files[i])
		}
	}
	if len(layers) > 1 {
		slices.SortStableFunc(all, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	}
	entries := make([]Entry, 0, len(all))
	for len(all) > 0 {
		same := 1
		for same < len(all) && all[same].Name == all[0].Name {
			same++
		}
		if entry := resolve(Join(at, all[0].Name), all[:same]); entry.Listed {
			entries = append(entries, entry)
		}
		all = all[same:]
	}
	return entries
}

// resolve describes one path from the files that the layers have there.
func resolve(path string, candidates []*File) Entry {
	entry := Entry{Path: path}
	for _, file := range candidates {
		if file.Listed && !entry.Listed {
			entry.Listed = true
			entry.Backend = cmp.Or(entry.Backend, file.Backend)
		}
		if entry.State == NotServed && file.State != NotServed && Requestable(path) {
			entry.Meta = file.Meta
		}
	}
	return entry
}

// summarize gives a directory its size, time and ETag, from its children.
func (n *Node) summarize() {
	children := make([]normalize.Child, 0, len(n.files)+len(n.dirs))
	n.State = Served
	for child := range n.children {
		_, name := Split(child.Path)
		children = append(children, normalize.Child{Name: name, Dir: child.Dir, ETag: child.ETag})
		n.Time = max(n.Time, child.Time)
		if child.State == Unknown {
			n.State = Unknown
		}
	}
	n.Size = int64(len(children))
	if n.State == Served {
		n.ETag = normalize.DirETag(children)
	}
}

func (n *Node) warn(warnings []string) {
	n.Warnings = append(n.Warnings, warnings[:min(len(warnings), maxWarnings-len(n.Warnings))]...)
}
