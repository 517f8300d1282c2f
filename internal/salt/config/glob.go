package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
)

// Expand reads an absolute path as the master reads one of file_roots: a pattern gives what Python's glob.glob does,
// and any other path itself. Matches come in the directory's own order, which decides which root shadows which;
// "**" is "*", and a wildcard does not match a leading dot.
func Expand(pattern string) []string {
	if !hasWildcard(pattern) {
		return []string{pattern}
	}
	dir, name := filepath.Split(pattern)
	var matches []string
	for _, parent := range Expand(strings.TrimRight(dir, "/")) {
		for _, match := range namesLike(parent+"/", name) {
			matches = append(matches, parent+"/"+match)
		}
	}
	return matches
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func namesLike(dir, pattern string) (matches []string) {
	if !hasWildcard(pattern) {
		if !exists(dir + pattern) {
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
