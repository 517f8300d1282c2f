package gitfs

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
)

// maxPaths and maxDepth bound a commit: git trees can share subtrees, so a tiny repository can hold billions of paths.
const (
	maxPaths = 2_000_000
	maxDepth = 500
)

var errTooLarge = fmt.Errorf("it has more than %d paths, or paths more than %d deep", maxPaths, maxDepth)

// extent counts the paths and the levels of directories below a directory.
type extent struct{ paths, levels int }

// measure refuses a directory that is past the limits. It reads each git tree once, however often that is shared.
func (c *clone) measure(dir item, depth int, known map[plumbing.Hash]extent) (extent, error) {
	size, measured := known[dir.hash]
	if depth+size.levels > maxDepth {
		return size, errTooLarge
	}
	if measured {
		return size, nil
	}
	items, err := c.folder(dir)
	if err != nil {
		return size, err
	}
	size.paths = len(items)
	for _, child := range items {
		if child.isDir() {
			below, err := c.measure(child, depth+1, known)
			if err != nil {
				return size, err
			}
			size = extent{size.paths + below.paths, max(size.levels, below.levels+1)}
		}
	}
	if size.paths > maxPaths {
		return size, errTooLarge
	}
	known[dir.hash] = size
	return size, nil
}
