package fleet

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// UnknownCompliance filters on minions with no known highstate.
const UnknownCompliance = "unknown"

// DefaultHighstateOverdue lets a daily highstate be missed once.
const DefaultHighstateOverdue = 48 * time.Hour

// Filter chooses minions. The zero Filter takes all.
type Filter struct {
	// Target takes the minions that surely match. It is absent if its Tgt is nil.
	Target target.Spec
	// Compliance is an api.Compliance or UnknownCompliance.
	Compliance string
	// Silent takes the minions that have left a job unanswered.
	Silent bool
	// HighstateOverdue takes the minions whose last highstate is too long ago.
	HighstateOverdue bool
}

// A listing is a view with a filter.
type listing struct {
	*view
	activity *activity
	filter   Filter
	// answerDue is the latest time of a job that a minion should have answered by now.
	answerDue timestamp
	// highstateDue is the time since which a minion should have run a highstate.
	highstateDue timestamp
	target       *target.Target
	matches      func(*target.Minion) (target.Match, error)
	// err is set when matching runs out of time.
	err error
	// appliers holds the minions on which the caller may run a highstate.
	appliers [2]acl.Minions

	// managed holds the resources of each minion, once one is described.
	managed map[string][]target.Resource

	subjectBuffer target.Minion
	jsonBuffer    []byte
}

func (s *Service) listing(ctx context.Context, caller *auth.Caller, filter Filter) (*listing, error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	settings := s.opts.Config.Current()
	l := &listing{
		view: v, activity: s.activity, filter: filter,
		answerDue:    timestampOf(time.Now().Add(-settings.Timeout - settings.GatherJobTimeout)),
		highstateDue: timestampOf(time.Now().Add(-cmp.Or(s.opts.HighstateOverdue, DefaultHighstateOverdue))),
	}
	if !v.rights.ReadsAllJobs() {
		l.appliers = [2]acl.Minions{
			v.rights.Local(link.Call{Fun: "state.apply"}),
			v.rights.Local(link.Call{Fun: "state.highstate"}),
		}
	}
	if filter.Target.Tgt != nil {
		l.target, err = v.parse(ctx, filter.Target)
		if err != nil {
			return nil, err
		}
		l.matches = l.target.Filter()
	}
	return l, nil
}

// includes reports whether the caller sees a minion and the filter takes it, and if so gives its history.
func (l *listing) includes(i int) (history, bool) {
	if l.err != nil || !l.sees(i) {
		return history{}, false
	}
	if l.target != nil {
		var match target.Match
		l.subjectBuffer = l.subject(l.target, i)
		match, l.err = l.matches(&l.subjectBuffer)
		if match != target.Yes {
			return history{}, false
		}
	}
	h := l.history(i)
	compliance := cmp.Or(string(h.ran.deciding().outcome().status), UnknownCompliance)
	switch {
	case l.filter.Compliance != "" && l.filter.Compliance != compliance:
		return h, false
	case l.filter.Silent && h.asked == 0:
		return h, false
	case l.filter.HighstateOverdue && !l.highstateOverdue(h):
		return h, false
	}
	return h, true
}

// highstateOverdue is false for a minion with no known highstate, as a site may run none at all.
func (l *listing) highstateOverdue(h history) bool {
	last := max(h.ran.apply.at, h.ran.dryRun.at)
	return last != 0 && last < l.highstateDue
}

// seesHighstates is true for those who may read all jobs or run a highstate on the minion,
// as the last highstate is the result of a job.
func (l *listing) seesHighstates(i int) bool {
	return l.rights.ReadsAllJobs() || l.appliers[0].Has(l.Minions[i]) || l.appliers[1].Has(l.Minions[i])
}

// history gives a minion's history as the caller may see it.
//
// asked is set only if the minion is silent, which means that it has left a job unanswered for longer than the master
// waits. A minion that works on a long job is not silent, as it answers the find_job probes.
func (l *listing) history(i int) history {
	h := l.activity.of(l.Minions[i].ID)
	if h.ran != (highstates{}) && !l.seesHighstates(i) {
		h.ran = highstates{}
	}
	if h.asked > l.answerDue {
		h.asked = 0
	}
	return h
}

// grains is nil if they are unknown or hidden.
func (v *view) grains(i int) target.Data {
	if !v.rights.ReadsGrains().Has(v.Minions[i]) {
		return nil
	}
	return v.Minions[i].Grains
}

func (l *listing) describe(i int, h history, choose func(target.Data) any) api.Minion {
	var shown any
	if grains := l.grains(i); grains != nil {
		shown = choose(grains)
	}
	l.jsonBuffer = packed.AppendJSON(l.jsonBuffer[:0], shown)
	m := api.Minion{
		ID: l.Minions[i].ID, Grains: bytes.Clone(l.jsonBuffer), CachedAt: l.versions[i].cachedTime(),
		LastSeen: h.lastSeen.orNil(), SilentSince: h.asked.orNil(),
		LastHighstate: h.ran.deciding().describe(), LastApply: h.ran.apply.describe(), LastDryRun: h.ran.dryRun.describe(),
		HighstateOverdue: l.highstateOverdue(h),
	}
	if l.managed == nil {
		l.managed = l.ResourcesByMinion()
	}
	m.ResourceCount = l.countVisible(l.managed[m.ID])
	return m
}

// chooser gives a function that keeps the named grains, or all if none is named. A name may be a path with colons.
func chooser(names []string) (func(target.Data) any, error) {
	if len(names) == 0 {
		return func(grains target.Data) any { return grains }, nil
	}
	if len(names) > api.MaxChosenGrains {
		return nil, api.InvalidRequest.Errorf("at most %d grains can be chosen; choose none to get all", api.MaxChosenGrains)
	}
	lookups := make([]func(target.Data) (any, bool), len(names))
	for i, name := range names {
		lookups[i] = target.Follow(name)
	}
	return func(grains target.Data) any {
		chosen := value.NewMap()
		for i, lookup := range lookups {
			if v, ok := lookup(grains); ok {
				chosen.Set(names[i], packed.Plain(v))
			}
		}
		return chosen
	}, nil
}

// Minions lists the minions that the caller may see, with the named grains.
func (s *Service) Minions(
	ctx context.Context, caller *auth.Caller, filter Filter, grains []string, page Page,
) (list api.MinionList, err error) {
	choose, err := chooser(grains)
	if err != nil {
		return list, err
	}
	l, err := s.listing(ctx, caller, filter)
	if err != nil {
		return list, err
	}
	list.Items, list.NextCursor, err = pageOf(page, len(l.Minions), func(i int) string { return l.Minions[i].ID },
		func(i int) (api.Minion, bool) {
			h, ok := l.includes(i)
			if !ok {
				return api.Minion{}, false
			}
			return l.describe(i, h, choose), true
		})
	if err != nil {
		return list, err
	}
	return list, l.err
}

// Minion gives one minion, with the named grains.
func (s *Service) Minion(ctx context.Context, caller *auth.Caller, id string, grains []string) (api.Minion, error) {
	choose, err := chooser(grains)
	if err != nil {
		return api.Minion{}, err
	}
	l, err := s.listing(ctx, caller, Filter{})
	if err != nil {
		return api.Minion{}, err
	}
	i, err := l.visible(id)
	if err != nil {
		return api.Minion{}, err
	}
	settings := s.opts.Config.Current()
	minion := l.describe(i, l.history(i), choose)
	minion.Salt = compareRelease(l.grains(i), settings.Release)
	minion.Can = permissionsOn(l.Minions[i], caller, settings)
	minion.Can.ReadHighstates = l.seesHighstates(i)
	return minion, nil
}
