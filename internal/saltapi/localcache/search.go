package localcache

import (
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// timeLayouts are the unambiguous ones among the many that Salt reads. The master gets a search with any other.
var timeLayouts = []string{
	"2006, Jan 2 15:04:05", "2006, Jan 2 15:04", "2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04",
	"2006-01-02 15:04", "2006-01-02",
}

// maxPatterns is the bytes of patterns past which the master gets a search, as each is tried on every job.
const maxPatterns = 16 << 10

// search is the filter of jobs.list_jobs. A job must pass each part that is set, by any of its items.
type search struct {
	metadata           *value.Map
	functions, targets []*pyre.GlobPattern
	// first and last bound the jids.
	first, last string
}

// parseSearch reads the arguments, whose names start with prefix. It gives false if Salt must read them.
func parseSearch(args *value.Map, prefix string) (s search, ok bool) {
	if len(value.Str(args.Get(prefix+"function")))+len(value.Str(args.Get(prefix+"target"))) > maxPatterns {
		return s, false
	}
	s.metadata = args.Map(prefix + "metadata")
	s.functions = patterns(args.Get(prefix + "function"))
	s.targets = patterns(args.Get(prefix + "target"))
	first, firstOK := jidAt(args.Get("start_time"))
	last, lastOK := jidAt(args.Get("end_time"))
	s.first, s.last = first, last
	return s, firstOK && lastOK && (s.metadata != nil || !value.Truthy(args.Get(prefix+"metadata")))
}

// patterns reads a list of globs, or a text with commas between them.
func patterns(v any) (globs []*pyre.GlobPattern) {
	if !value.Truthy(v) {
		return nil
	}
	items, isList := v.([]any)
	if !isList {
		for text := range strings.SplitSeq(value.Str(v), ",") {
			items = append(items, strings.TrimSpace(text))
		}
	}
	for _, item := range items {
		globs = append(globs, pyre.CompileGlob(value.Str(item)))
	}
	return globs
}

func jidAt(v any) (string, bool) {
	text, _ := v.(string)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return normalize.JIDAt(t), true
		}
	}
	return "", !value.Truthy(v)
}

func (s search) apply(entries []*entry) []*entry {
	if s.metadata.Len()+len(s.functions)+len(s.targets)+len(s.first)+len(s.last) == 0 {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !s.matches(e) })
}

func (s search) matches(e *entry) bool {
	started, _, _ := strings.Cut(e.jid, "_")
	return started >= s.first && (s.last == "" || started <= s.last) &&
		(s.metadata.Len() == 0 || slices.ContainsFunc(s.metadata.Entries(), e.hasMetadata)) &&
		anyMatch(s.functions, e.functions) && anyMatch(s.targets, e.targets)
}

func (e *entry) hasMetadata(wanted value.Entry) bool {
	v, ok := e.metadata.Lookup(wanted.Key)
	return ok && value.Equal(v, wanted.Value)
}

func anyMatch(globs []*pyre.GlobPattern, texts []string) bool {
	matchesAny := func(glob *pyre.GlobPattern) bool { return slices.ContainsFunc(texts, glob.Match) }
	return len(globs) == 0 || slices.ContainsFunc(globs, matchesAny)
}
