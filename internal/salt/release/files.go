package release

import "strings"

// MatchesFilePrefix reports whether the master lists a path when a minion asks for those with a prefix.
// Older releases drop a slash at the prefix's end, so that d/ also finds d2/f.
func (r Release) MatchesFilePrefix(path, prefix string) bool {
	start := strings.Trim(prefix, "/")
	if start != "" && strings.HasSuffix(prefix, "/") && r.since(Release{3008, 7}) {
		start += "/"
	}
	return strings.HasPrefix(path, start)
}
