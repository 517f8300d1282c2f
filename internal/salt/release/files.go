package release

import (
	"path"
	"strings"
)

// MatchesFilePrefix reports whether the master lists a path when a minion asks for those with a prefix.
// Older releases drop a slash at the prefix's end, so that d/ also finds d2/f.
func (r Release) MatchesFilePrefix(file, prefix string) bool {
	start := strings.Trim(prefix, "/")
	if start != "" && strings.HasSuffix(prefix, "/") && r.since(Release{3008, 7}) {
		start += "/"
	}
	return strings.HasPrefix(file, start)
}

// GitLinkTarget gives the path in a repository at which gitfs looks for the content of a link. An absolute text starts
// at the link's own directory. Newer releases also drop each ".." that a text starts with, so no link leads upwards.
func (r Release) GitLinkTarget(link, text string) string {
	target := strings.TrimLeft(path.Clean(text), "/")
	if r.since(Release{3008, 6}) {
		parts := strings.Split(strings.ReplaceAll(target, `\`, "/"), "/")
		for len(parts) > 0 && parts[0] == ".." {
			parts = parts[1:]
		}
		target = strings.Join(parts, "/")
	}
	return path.Join(path.Dir(link), target)
}
