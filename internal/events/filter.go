package events

import (
	"slices"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/pyre"
)

// Filter chooses events. One passes if it fits a value of each list that is not empty.
type Filter struct {
	Types []string
	// Tags are globs. Only raw events have a tag.
	Tags          []string
	JIDs, Minions []string
}

type matcher struct {
	Filter
	globs []*pyre.GlobPattern
}

func (f Filter) compile() (m matcher, err error) {
	all := slices.Concat(f.Types, f.Tags, f.JIDs, f.Minions)
	tooLong := func(v string) bool { return utf8.RuneCountInString(v) > api.MaxEventFilterLength }
	if len(all) > api.MaxEventFilters || slices.ContainsFunc(all, tooLong) {
		return m, api.InvalidRequest.Errorf("a stream takes at most %d filters of %d characters each",
			api.MaxEventFilters, api.MaxEventFilterLength)
	}
	for _, jid := range f.JIDs {
		if !normalize.ValidJID(jid) {
			return m, api.InvalidRequest.Errorf("%.80q is not a jid", jid)
		}
	}
	if len(f.Tags) > 0 && len(f.Types) > 0 && !slices.Contains(f.Types, string(api.EventRaw)) {
		return m, api.InvalidRequest.Errorf("only events of the type raw have a tag, so this filter would pass nothing")
	}
	m.Filter = f
	for _, tag := range f.Tags {
		m.globs = append(m.globs, pyre.CompileGlob(tag))
	}
	return m, nil
}

func (m *matcher) passes(n *notice) bool {
	e := &n.head
	if e.Type == api.EventGap {
		return true
	}
	concerns := func(minion string) bool {
		_, found := slices.BinarySearch(n.minions, minion)
		return found
	}
	matchesTag := func(glob *pyre.GlobPattern) bool { return glob.Match(*e.Tag) }
	return (len(m.Types) == 0 || slices.Contains(m.Types, string(e.Type))) &&
		(len(m.JIDs) == 0 || e.JID != nil && slices.Contains(m.JIDs, *e.JID)) &&
		(len(m.Minions) == 0 || slices.ContainsFunc(m.Minions, concerns)) &&
		(len(m.globs) == 0 || e.Tag != nil && slices.ContainsFunc(m.globs, matchesTag))
}
