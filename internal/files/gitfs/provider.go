package gitfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// cliProvider is the gitfs_provider that runs the git program. The others, pygit2 and GitPython, are libraries, and
// agree with each other.
const cliProvider = "gitcli"

// layout says where a remote's clone is, and which provider's rules hold for it.
type layout struct {
	// gitDir is empty if the master has made no clone.
	gitDir string
	cli    bool
}

// findClone looks into the remote's folder. A library keeps its clone in .git there, and gitcli makes a bare one,
// unless it finds a library's. If no setting names the provider, the master takes the first that it has installed,
// and only the clone tells which: no library makes a bare or shallow one.
func (s *settings) findClone() (layout, error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return layout{}, nil
	}
	if err != nil {
		return layout{}, err
	}
	gitDir := filepath.Join(s.folder, ".git")
	bare := !exists(gitDir)
	if bare {
		gitDir = s.folder
	}
	switch {
	case bare && !exists(filepath.Join(gitDir, "HEAD")):
		return layout{}, errors.New("its folder holds no git repository")
	case exists(filepath.Join(gitDir, "reftable")):
		return layout{}, errors.New("it keeps its references in git's reftable format; have the master clone it again " +
			"with init.defaultRefFormat set to files")
	case s.provider != "":
		return layout{gitDir, s.provider == cliProvider}, nil
	}
	return layout{gitDir, bare || exists(filepath.Join(gitDir, "shallow"))}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// wanted gives the branch, tag or commit that the provider looks for in an environment, or "" for none.
//
// gitcli has rules of its own. It ignores the remote's whitelist and blacklist, takes no commit as an environment,
// and gives the global fallback to each environment that the remote has no branch or tag for.
func (s *settings) wanted(refs *refs, env string) string {
	switch {
	case !refs.cli && !s.exposed(env):
		return ""
	case !refs.cli:
		return s.ref(env)
	case env == "base":
		return s.base
	case slices.Contains(s.refEnvironments(refs.names), env) && s.ref(env) != "":
		return s.ref(env)
	}
	return s.globalFallback
}

// commitOf gives the commit that the provider serves for a wanted name, or errNoCommit.
func (s *settings) commitOf(c *clone, refs *refs, name string) (plumbing.Hash, error) {
	if refs.cli {
		// It ignores ref_types here, and has applied the fallback already.
		return c.resolve(refs.byName, []string{"branch", "sha"}, name)
	}
	commit, err := c.resolve(refs.byName, s.refTypes, name)
	if errors.Is(err, errNoCommit) && s.fallback != "" {
		return c.resolve(refs.byName, s.refTypes, s.fallback)
	}
	return commit, err
}
