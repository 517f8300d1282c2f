package gitfs

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/saltgate/saltgate/internal/files/tree"
)

// undated is a set of paths whose time is still to be found, in the shape of a tree.
type undated struct {
	// time is where the answer for this very path goes. It is nil if the path only leads to others.
	time  *int64
	below map[string]*undated
}

func undatedOf(dir *tree.Dir) *undated {
	u := &undated{time: &dir.Time, below: make(map[string]*undated, len(dir.Files)+len(dir.Dirs))}
	for i := range dir.Files {
		u.below[dir.Files[i].Name] = &undated{time: &dir.Files[i].Time}
	}
	for _, sub := range dir.Dirs {
		u.below[sub.Name] = undatedOf(sub)
	}
	return u
}

func (u *undated) empty() bool { return u.time == nil && len(u.below) == 0 }

func (u *undated) set(time int64) {
	if u.time != nil {
		*u.time = time
	}
	for _, child := range u.below {
		child.set(time)
	}
}

// copyFrom takes the times from another checkout, in which all these paths are as they are here.
func (u *undated) copyFrom(dir *tree.Dir) {
	if u.time != nil {
		*u.time = dir.Time
	}
	for _, file := range dir.Files {
		if child := u.below[file.Name]; child != nil {
			child.set(file.Time)
		}
	}
	for _, sub := range dir.Dirs {
		if child := u.below[sub.Name]; child != nil {
			child.copyFrom(sub)
		}
	}
}

func (u *undated) add(other *undated) {
	if other.time != nil {
		u.time = other.time
	}
	for name, child := range other.below {
		if mine := u.below[name]; mine != nil {
			mine.add(child)
		} else {
			u.below[name] = child
		}
	}
}

// takeChanged moves the paths that differ between two versions out of u. Equal subtrees are not opened.
func (c *clone) takeChanged(u *undated, now, before item) (*undated, error) {
	changed := &undated{below: map[string]*undated{}}
	if now == before {
		return changed, nil
	}
	changed.time, u.time = u.time, nil
	nowItems, nowErr := c.folder(now)
	beforeItems, beforeErr := c.folder(before)
	if err := errors.Join(nowErr, beforeErr); err != nil {
		return nil, err
	}
	for name, child := range u.below {
		if nowItems[name] == beforeItems[name] {
			continue
		}
		taken, err := c.takeChanged(child, nowItems[name], beforeItems[name])
		if err != nil {
			return nil, err
		}
		if !taken.empty() {
			changed.below[name] = taken
		}
		if child.empty() {
			delete(u.below, name)
		}
	}
	return changed, nil
}

// visit is a commit that some paths have been traced back to.
type visit struct {
	commit *object.Commit
	paths  *undated
}

// date gives each path in dir the commit time that "git log -1 -- PATH" shows, in one pass over the history.
// It stops at the commits in dated, whose times are known, so a push costs only its own commits.
func (c *clone) date(
	ctx context.Context, tip *object.Commit, root string, dir *tree.Dir, dated map[plumbing.Hash]*tree.Dir,
) error {
	// A shallow clone's history ends at these commits, though an earlier fetch may have left objects behind them.
	oldest, err := c.storage.Shallow()
	if err != nil {
		return err
	}
	open := map[plumbing.Hash]visit{tip.Hash: {tip, undatedOf(dir)}}
	for len(open) > 0 && ctx.Err() == nil {
		// Newest first, so that branches meet again before their common history is walked.
		next := slices.MaxFunc(slices.Collect(maps.Values(open)), func(a, b visit) int {
			return a.commit.Committer.When.Compare(b.commit.Committer.When)
		})
		delete(open, next.commit.Hash)
		if slices.Contains(oldest, next.commit.Hash) {
			next.paths.set(next.commit.Committer.When.Unix())
		} else if known := dated[next.commit.Hash]; known != nil {
			next.paths.copyFrom(known)
		} else if err := c.trace(next, root, open); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// trace hands each path to the first parent that has it unchanged. The rest were last touched by this commit.
func (c *clone) trace(v visit, root string, open map[plumbing.Hash]visit) error {
	now, err := c.lookup(v.commit, root)
	if err != nil {
		return err
	}
	for _, hash := range v.commit.ParentHashes {
		parent, err := object.GetCommit(c.storage, hash)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			continue // A fetch has cut the history since it was opened.
		} else if err != nil {
			return err
		}
		before, err := c.lookup(parent, root)
		if err != nil {
			return err
		}
		same := v.paths
		v.paths, err = c.takeChanged(same, now, before)
		if err != nil {
			return err
		}
		if waiting, ok := open[hash]; ok {
			waiting.paths.add(same)
		} else if !same.empty() {
			open[hash] = visit{parent, same}
		}
	}
	v.paths.set(v.commit.Committer.When.Unix())
	return nil
}
