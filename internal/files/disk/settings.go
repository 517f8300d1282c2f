package disk

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// settings are the master's settings that both backends follow.
type settings struct {
	ignored             func(path string) bool
	follow, ignoreLinks bool
}

func readSettings(opts *value.Map) *settings {
	return &settings{
		ignored:     tree.Matcher(tree.Texts(opts.Get("file_ignore_regex")), (*pyre.Regexp).Search, tree.Texts(opts.Get("file_ignore_glob"))),
		follow:      value.Truthy(opts.Get("fileserver_followsymlinks")),
		ignoreLinks: value.Truthy(opts.Get("fileserver_ignoresymlinks")),
	}
}

// expand is Python's glob.glob for an absolute pattern. Its matches come in the directory's own order, which decides
// which root shadows which; "**" is "*", and a wildcard does not match a leading dot.
func expand(pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	dir, name := filepath.Split(pattern)
	var matches []string
	for _, parent := range expand(strings.TrimRight(dir, "/")) {
		for _, match := range namesLike(under(parent, ""), name) {
			matches = append(matches, under(parent, match))
		}
	}
	return matches
}

func namesLike(dir, pattern string) (matches []string) {
	if !strings.ContainsAny(pattern, "*?[") {
		if _, err := os.Lstat(dir + pattern); err != nil {
			return nil
		}
		return []string{pattern}
	}
	folder, err := os.Open(dir) //nolint:gosec // The master's configuration names it. Its trailing slash rules out a pipe.
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // Python also takes what it can get.
	for _, name := range names {
		if pyre.Glob(pattern, name) && (name[0] != '.' || pattern[0] == '.') {
			matches = append(matches, name)
		}
	}
	return matches
}
