// Package extension holds the Python files that run inside Salt, and installs
// them into a file root, from where Salt's own sync delivers them.
package extension

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

//go:embed salt/*/*.py
var sources embed.FS

// sharedFolders each get a copy of the files in salt/shared. A file in _utils would be
// one copy, but sync_modules alone does not deliver that folder.
var sharedFolders = []string{"_fileserver", "_modules", "_runners"}

// file is one file of the extension, as it is installed.
type file struct {
	// path is inside the file root, with slashes.
	path    string
	content []byte
}

// files returns the extension in the order of its paths. That puts the helpers,
// whose names start with "_", before the modules that import them.
func files() ([]file, error) {
	names, err := fs.Glob(sources, "salt/*/*.py")
	if err != nil {
		return nil, err
	}
	byPath := map[string]file{}
	for _, name := range names {
		source, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		folders := []string{path.Base(path.Dir(name))}
		if folders[0] == "shared" {
			folders = sharedFolders
		}
		for _, folder := range folders {
			at := path.Join(folder, path.Base(name))
			byPath[at] = file{at, stamp(source)}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b file) int { return strings.Compare(a.path, b.path) }), nil
}

// stamp puts a line with the source's checksum before it. By that line a later
// install tells a file of any release, which it may replace, from somebody's own.
func stamp(source []byte) []byte {
	return fmt.Appendf(nil, "# Written by saltgate extension install. sha256:%x\n%s", sha256.Sum256(source), source)
}

// isStamped reports whether content is as some release installed it, apart from
// what an editor or a git checkout does to a file that nobody changed.
func isStamped(content []byte) bool {
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	content = append(bytes.TrimRight(content, "\n"), '\n')
	_, source, _ := bytes.Cut(content, []byte("\n"))
	return bytes.Equal(content, stamp(source))
}
