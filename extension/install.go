package extension

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// ErrConflict means that the file root has somebody's own file where one of the
// extension belongs.
var ErrConflict = errors.New("these files were edited, or not written by saltgate")

// Action is what Install does with one file.
type Action string

// The actions of an install.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	// Replaced is somebody's own file, which was kept with the suffix ".orig".
	Replaced Action = "replaced"
)

// Change is one file of an install.
type Change struct {
	Path   string
	Action Action
}

// Install writes the extension into a file root, each file in one step. If a file
// there is somebody's own, it writes nothing and returns ErrConflict, unless
// force is set.
func Install(root string, force bool) ([]Change, error) {
	all, err := files()
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(all))
	var conflicts []string
	for i, f := range all {
		changes[i].Path = filepath.Join(root, filepath.FromSlash(f.path))
		changes[i].Action, err = plan(changes[i].Path, f.content)
		if err != nil {
			return nil, err
		}
		if changes[i].Action == Replaced {
			conflicts = append(conflicts, changes[i].Path)
		}
	}
	if len(conflicts) > 0 && !force {
		return nil, fmt.Errorf("%w: %s", ErrConflict, strings.Join(conflicts, ", "))
	}
	for i, change := range changes {
		if err := apply(change, all[i].content); err != nil {
			return changes[:i], err
		}
	}
	return changes, nil
}

func plan(path string, content []byte) (Action, error) {
	present, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Created, nil
	case err != nil:
		return "", err
	case bytes.Equal(present, content):
		return Unchanged, nil
	case isStamped(present):
		return Updated, nil
	default:
		return Replaced, nil
	}
}

func apply(change Change, content []byte) error {
	if change.Action == Unchanged {
		return nil
	}
	if change.Action == Replaced {
		// A link fails rather than overwrite the copy that an earlier install kept.
		if err := os.Link(change.Path, change.Path+".orig"); err != nil {
			return fmt.Errorf("keep a copy of %s: %w", change.Path, err)
		}
	}
	// The master may run as another user. Salt syncs only names that end in .py,
	// so it never delivers the temporary file.
	dir := filepath.Dir(change.Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(change.Path, content, 0o644,
		renameio.WithStaticPermissions(0o644), renameio.WithTempDir(dir))
}
