// Package release is the one place that knows how Salt's releases differ. Other packages ask a Release what it does,
// and never compare its numbers. It depends only on normalize.
//
// Salt changes its wire and its rules in patch releases, and in each series at another number. So each difference
// names the first release of every series that has it, as read in that release's source.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// Release is a version of Salt, such as 3008.7. The zero Release is not known, and behaves as the newest.
type Release struct{ Series, Patch int }

// Newest is the newest release that saltgate is tested with.
var Newest = Release{3008, 7}

// newestTested holds the newest tested release of each supported series.
var newestTested = []Release{{3006, 30}, {3007, 17}, Newest}

var versionForm = regexp.MustCompile(`^v?(\d{4})(?:\.(\d{1,4}))?`)

// Parse reads the start of a version as test.version or the grain saltversion gives it, such as 3008.7+12.gabc or 3008.0rc1.
func Parse(version string) (Release, error) {
	parts := versionForm.FindStringSubmatch(version)
	if parts == nil {
		return Release{}, fmt.Errorf("%.40q is not a version of Salt", version)
	}
	series, _ := strconv.Atoi(parts[1])
	patch, _ := strconv.Atoi(parts[2]) // 3005 has none.
	return Release{series, patch}, nil
}

// Known reports whether r is not the zero Release.
func (r Release) Known() bool { return r != Release{} }

func (r Release) String() string { return fmt.Sprintf("%d.%d", r.Series, r.Patch) }

// Compare gives -1 if r is older than the other, and 1 if it is newer.
func (r Release) Compare(other Release) int {
	return cmp.Or(cmp.Compare(r.Series, other.Series), cmp.Compare(r.Patch, other.Patch))
}

// Describe names the release for an operator, with its Caution.
func (r Release) Describe() string {
	if caution := r.Caution(); caution != "" {
		return fmt.Sprintf("Salt %s, which is %s", r, caution)
	}
	return "Salt " + r.String()
}

// Caution says why saltgate may not work with the release. It is empty for one that is supported.
func (r Release) Caution() string {
	if oldest := newestTested[0]; r.Series < oldest.Series {
		return fmt.Sprintf("older than %d, the oldest series that saltgate supports", oldest.Series)
	}
	if r.Series > Newest.Series {
		return fmt.Sprintf("newer than %s, the newest release that this saltgate knows", Newest)
	}
	for _, tested := range newestTested {
		if r.Series == tested.Series && r.Patch > tested.Patch {
			return fmt.Sprintf("newer than %s, the newest release of its series that this saltgate knows", tested)
		}
	}
	return ""
}

// since reports whether r has a change, given the first release of each series that has it, oldest first.
// Every series after the last one given has the change too.
func (r Release) since(firsts ...Release) bool {
	if !r.Known() {
		r = Newest
	}
	for _, first := range firsts {
		if r.Series == first.Series {
			return r.Patch >= first.Patch
		}
	}
	return r.Series > firsts[len(firsts)-1].Series
}
