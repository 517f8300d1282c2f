package tree

import (
	"slices"
	"strings"
	"sync"
)

// Entry is a file or a directory of the merged tree. A directory's Size is its number of children, its Time is the
// latest at or below it, and its State is Unknown when that of anything below it is.
type Entry struct {
	Meta
	Path string
	Dir  bool
	// Listed is false only for a directory that dir_list leaves out although it lists what is in it.
	Listed bool
}

// TypeLetter is "d" for a directory and "f" for a file.
func (e *Entry) TypeLetter() string {
	if e.Dir {
		return "d"
	}
	return "f"
}

// Compare orders entries by the bytes of their paths, as Salt does, and a directory before a file of the same name.
func Compare(a, b *Entry) int {
	if order := strings.Compare(a.Path, b.Path); order != 0 || a.Dir == b.Dir {
		return order
	}
	if a.Dir {
		return -1
	}
	return 1
}

// Node is a directory of the merged tree. It never changes.
type Node struct {
	Entry
	// Warnings are the first of those at or below it.
	Warnings []string
	// Unread are the directories at or below it that may hold more than is listed, at any depth.
	Unread []string

	layers []*Dir
	files  []Entry
	dirs   []*Node

	direct, deep sortedOnce
}

type sortedOnce struct {
	once    sync.Once
	entries []*Entry
}

// Entries gives the directory's children, or all that is below it, in the order of Compare.
// Callers share the result, and must not change it.
func (n *Node) Entries(recursive bool) []*Entry {
	sorted, entries := &n.direct, n.children
	if recursive {
		sorted, entries = &n.deep, func(yield func(*Entry) bool) { n.descend(yield) }
	}
	sorted.once.Do(func() { sorted.entries = slices.SortedFunc(entries, Compare) })
	return sorted.entries
}

// Directory finds the directory at a path, starting from the root, or gives nil.
func (n *Node) Directory(at string) *Node {
	if at == "" {
		return n
	}
	parent, _ := Split(at)
	return n.Directory(parent).dir(at)
}

// File finds the file at a path, starting from the root, or gives nil.
func (n *Node) File(at string) *Entry {
	parent, _ := Split(at)
	dir := n.Directory(parent)
	if dir == nil {
		return nil
	}
	return dir.file(at)
}

func (n *Node) file(at string) *Entry {
	byPath := func(e Entry, at string) int { return strings.Compare(e.Path, at) }
	if i, ok := slices.BinarySearchFunc(n.files, at, byPath); ok {
		return &n.files[i]
	}
	return nil
}

func (n *Node) dir(at string) *Node {
	if n == nil {
		return nil
	}
	byPath := func(d *Node, at string) int { return strings.Compare(d.Path, at) }
	if i, ok := slices.BinarySearchFunc(n.dirs, at, byPath); ok {
		return n.dirs[i]
	}
	return nil
}

func (n *Node) children(yield func(*Entry) bool) {
	for _, sub := range n.dirs {
		if !yield(&sub.Entry) {
			return
		}
	}
	for i := range n.files {
		if !yield(&n.files[i]) {
			return
		}
	}
}

func (n *Node) descend(yield func(*Entry) bool) bool {
	for child := range n.children {
		if !yield(child) {
			return false
		}
	}
	for _, sub := range n.dirs {
		if !sub.descend(yield) {
			return false
		}
	}
	return true
}
