package acl

import (
	"slices"

	"github.com/saltgate/saltgate/internal/salt/link"
)

// reads holds the answers for saltgate's own data. Each read needs the right to the Salt call that it replaces.
type reads struct {
	jobs, keys, listings, content, events, bus, full bool
	ids, grains, pillar                              Minions
}

func (r *Rights) readRights() reads {
	runner := func(fun string) bool { return r.Runner(link.Call{Fun: fun}) }
	found := reads{
		jobs:     runner("jobs.list_jobs") && (runner("jobs.list_job") || runner("jobs.lookup_jid")),
		keys:     r.Wheel(link.Call{Fun: "key.list_all"}),
		listings: runner("fileserver.file_list"),
		content:  r.Wheel(link.Call{Fun: "file_roots.read"}),
		events:   runner("state.event"),
		bus:      slices.ContainsFunc(r.rules, func(rule rule) bool { return rule.word == eventsRight }),
		full:     r.hasEverything(),
		grains:   r.cached("grains.items", "cache.grains"),
		pillar:   r.cached("pillar.items", "cache.pillar"),
		ids:      r.RunsOn(),
	}
	if found.grains.all {
		found.ids = found.grains
	}
	return found
}

func (r *Rights) hasEverything() bool {
	anyFunction := func(rule rule) bool {
		return slices.ContainsFunc(rule.grants, func(g grant) bool {
			return !g.limited && g.fun.Regexp != nil && g.fun.String() == ".*"
		})
	}
	whole := func(kind string) bool {
		return slices.ContainsFunc(r.rules, func(rule rule) bool {
			return rule.namesKind(kind) && (rule.bare || anyFunction(rule))
		})
	}
	return r.minionsOf(anyFunction).all && whole("runner") && whole("wheel")
}

// ReadsAllJobs allows other people's jobs, returns, statistics and job events. An owner needs no right.
func (r *Rights) ReadsAllJobs() bool { return r.reads.jobs }

// ReadsKeys allows the list of keys.
func (r *Rights) ReadsKeys() bool { return r.reads.keys }

// ListsFiles allows environments and file listings.
func (r *Rights) ListsFiles() bool { return r.reads.listings }

// ReadsFiles allows the content of files, and top files.
func (r *Rights) ReadsFiles() bool { return r.reads.content }

// ReadsAllEvents allows the events that are not about a job.
func (r *Rights) ReadsAllEvents() bool { return r.reads.events || r.reads.bus }

// HearsBus is true for @events, which allows the events of all jobs too, but no other read of them.
func (r *Rights) HearsBus() bool { return r.reads.bus }

// Full is true for .*, @runner and @wheel together.
func (r *Rights) Full() bool { return r.reads.full }

// Sees gives the minions whose id may show in a list or a preview.
func (r *Rights) Sees() Minions { return r.reads.ids }

// ReadsGrains gives the minions whose grains may be shown or counted.
func (r *Rights) ReadsGrains() Minions { return r.reads.grains }

// ReadsPillar gives the minions whose pillar may be shown or matched on.
func (r *Rights) ReadsPillar() Minions { return r.reads.pillar }

// ReadsMine gives the minions whose data in the mine may be shown.
func (r *Rights) ReadsMine() Minions { return r.cached("mine.get", "cache.mine") }

// cached gives the minions of which the master's cached data may be shown: all with the runner that gives it,
// and else those on which the function may be run that gives the same.
func (r *Rights) cached(fun, runner string) Minions {
	if r.Runner(link.Call{Fun: runner}) {
		return Minions{all: true}
	}
	return r.Local(link.Call{Fun: fun})
}
