package fleet

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/acl"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// UnknownCompliance filters on minions with no known highstate.
	UnknownCompliance = "unknown"

	maxChosenGrains = 200
)

// Filter chooses minions. The zero Filter takes all.
type Filter struct {
	// Target takes the minions that surely match. It is absent if its Tgt is nil.
	Target target.Spec
	// Compliance is an api.Compliance or UnknownCompliance.
	Compliance string
	// Silent takes the minions that have left a job unanswered.
	Silent bool
}

// A listing is a view with a filter.
type listing struct {
	*view
	activity   *activity
	compliance string
	onlySilent bool
	// overdue is the latest time of a job that a minion should have answered by now.
	overdue time.Time
	target  *target.Target
	matches func(*target.Minion) (target.Match, error)
	// err is set when matching runs out of time.
	err error
	// appliers holds the minions on which the caller may run a highstate.
	appliers [2]acl.Minions
	buffer   []byte
}

func (s *Service) listing(ctx context.Context, caller *auth.Caller, filter Filter) (*listing, error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	settings := s.opts.Config.Current()
	l := &listing{
		view: v, activity: s.activity, compliance: filter.Compliance, onlySilent: filter.Silent,
		overdue: time.Now().Add(-settings.Timeout - settings.GatherJobTimeout),
	}
	if !v.rights.ReadsAllJobs() {
		l.appliers = [2]acl.Minions{v.rights.Local(master.Call{Fun: "state.apply"}), v.rights.Local(master.Call{Fun: "state.highstate"})}
	}
	if filter.Target.Tgt != nil {
		if l.target, err = v.parse(ctx, filter.Target); err != nil {
			return nil, err
		}
		l.matches = l.target.Filter()
	}
	return l, nil
}

func (l *listing) includes(i int) bool {
	if l.err != nil || !l.sees(i) || l.compliance != "" && l.complianceOf(i) != l.compliance || l.onlySilent && l.silentSince(i).IsZero() {
		return false
	}
	if l.target == nil {
		return true
	}
	var match target.Match
	match, l.err = l.matches(new(l.subject(l.target, i)))
	return match == target.Yes
}

// highstate is a job's verdict, so it is for those who may read jobs or could run one to find out.
func (l *listing) highstate(i int) *api.Highstate {
	m := l.Minions[i]
	last := l.activity.of(m.ID).highstate
	if last.Status == "" || !l.rights.ReadsAllJobs() && !l.appliers[0].Has(m) && !l.appliers[1].Has(m) {
		return nil
	}
	return &last
}

func (l *listing) complianceOf(i int) string {
	if last := l.highstate(i); last != nil {
		return string(last.Status)
	}
	return UnknownCompliance
}

// grains is nil if they are unknown or hidden.
func (v *view) grains(i int) target.Data {
	if !v.rights.ReadsGrains().Has(v.Minions[i]) {
		return nil
	}
	return v.Minions[i].Grains
}

func known(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func (l *listing) describe(i int, choose func(target.Data) any) api.Minion {
	id := l.Minions[i].ID
	var shown any
	if grains := l.grains(i); grains != nil {
		shown = choose(grains)
	}
	l.buffer = value.AppendJSON(l.buffer[:0], shown)
	return api.Minion{
		ID: id, Grains: bytes.Clone(l.buffer), CachedAt: known(l.versions[i].cachedAt),
		LastSeen: known(l.activity.of(id).lastSeen), SilentSince: known(l.silentSince(i)), LastHighstate: l.highstate(i),
	}
}

// chooser gives a function that keeps the named grains, or all if none is named. A name may be a path with colons.
func chooser(names []string) (func(target.Data) any, error) {
	if len(names) == 0 {
		return func(grains target.Data) any { return grains }, nil
	}
	if len(names) > maxChosenGrains {
		return nil, api.InvalidRequest.Errorf("at most %d grains can be chosen; choose none to get all", maxChosenGrains)
	}
	lookups := make([]func(target.Data) (any, bool), len(names))
	for i, name := range names {
		lookups[i] = target.Follow(name)
	}
	return func(grains target.Data) any {
		chosen := value.NewMap()
		for i, lookup := range lookups {
			if v, ok := lookup(grains); ok {
				chosen.Set(names[i], v)
			}
		}
		return chosen
	}, nil
}

// Minions lists the minions that the caller may see, with the named grains.
func (s *Service) Minions(ctx context.Context, caller *auth.Caller, filter Filter, grains []string, page Page) (list api.MinionList, err error) {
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
			if !l.includes(i) {
				return api.Minion{}, false
			}
			return l.describe(i, choose), true
		})
	return list, cmp.Or(err, l.err)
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
	return l.describe(i, choose), nil
}

// silentSince is zero unless the minion has left a job unanswered for longer than the master waits.
// One that works on a long job is not silent, as it answers the probes that follow.
func (l *listing) silentSince(i int) time.Time {
	if asked := l.activity.of(l.Minions[i].ID).asked; !asked.After(l.overdue) {
		return asked
	}
	return time.Time{}
}
