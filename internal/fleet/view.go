package fleet

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxAskedTerms bounds the pillar terms of a target, where each costs a call to the master.
const maxAskedTerms = 16

// A view is a snapshot as one caller may see it.
type view struct {
	*snapshot
	inventory *inventory
	rights    *acl.Rights
	targeting target.Settings
}

func (s *Service) view(ctx context.Context, caller *auth.Caller) (*view, error) {
	inv, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := inv.read(ctx)
	return &view{snapshot, inv, caller.Rights(), s.opts.Config.Current().Targeting()}, err
}

// Fleet gives every accepted minion with its cached data, sorted by id.
// It checks no right, and nothing in it may be changed.
func (s *Service) Fleet(ctx context.Context) (target.Fleet, error) {
	inv, err := s.await(ctx)
	if err != nil {
		return target.Fleet{}, err
	}
	snapshot, err := inv.read(ctx)
	if err != nil {
		return target.Fleet{}, err
	}
	return snapshot.Fleet, nil
}

// Visible gives a minion with all its cached data, or api.NotFound if the caller may not see its id.
func (s *Service) Visible(ctx context.Context, caller *auth.Caller, id string) (target.Minion, error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return target.Minion{}, err
	}
	i, err := v.visible(id)
	if err != nil {
		return target.Minion{}, err
	}
	return v.Minions[i], nil
}

func (v *view) sees(i int) bool { return v.rights.Sees().Has(v.Minions[i]) }

func (v *view) visible(id string) (int, error) {
	if i, found := v.find(id); found && v.sees(i) {
		return i, nil
	}
	return 0, api.NotFound.Errorf("there is no accepted minion %.100q that you may see", id)
}

// parse reads a target that the caller wants matched.
func (v *view) parse(ctx context.Context, spec target.Spec) (*target.Target, error) {
	t, err := target.Parse(spec, v.targeting)
	if inGroup, ok := errors.AsType[*target.GroupError](err); ok && !v.rights.Sees().All() {
		return nil, api.InvalidTarget.Errorf("the definition of the nodegroup %.60q is malformed", inGroup.Name)
	}
	if err != nil || !t.UsesPillar() {
		return t, err
	}
	if v.rights.ReadsPillar().None() {
		return nil, api.Forbidden.Errorf("matching on pillar needs the right to run pillar.items on the minions, " +
			"or the runner cache.pillar")
	}
	remote, ok := v.inventory.data.(masterData)
	if !ok {
		return t, nil
	}
	asked := 0
	return t, t.AskForPillar(func(term target.Spec) (map[string]bool, error) {
		asked++
		if asked > maxAskedTerms {
			return nil, api.InvalidTarget.Errorf("the master must be asked about each pillar term here, "+
				"so a target may have at most %d", maxAskedTerms)
		}
		return remote.matching(ctx, term)
	})
}

// subject gives a minion as t may be matched against it: without pillar that the caller may not read.
func (v *view) subject(t *target.Target, i int) target.Minion {
	m := v.Minions[i]
	switch {
	case !t.UsesPillar():
	case !v.rights.ReadsPillar().Has(m):
		m.Pillar = nil
	case v.inventory.dataViaMaster() && m.Grains != nil:
		m.Pillar = (*value.Map)(nil) // The master has answered for this minion.
	}
	return m
}

// subjects gives the visible minions and resources for t, and whether nothing at all is hidden from it.
func (v *view) subjects(t *target.Target) (fleet target.Fleet, whole bool) {
	whole = v.rights.Sees().All() && (!t.UsesPillar() || v.rights.ReadsPillar().All())
	if whole && (!t.UsesPillar() || !v.inventory.dataViaMaster()) {
		return v.Fleet, true
	}
	fleet.NoDataCache = v.NoDataCache
	for i := range v.Minions {
		if v.sees(i) {
			fleet.Minions = append(fleet.Minions, v.subject(t, i))
		} else if len(v.Resources) > 0 {
			fleet.Unlisted = append(fleet.Unlisted, v.Minions[i])
		}
	}
	for _, resource := range v.Resources {
		if v.rights.Sees().HasResource(v.Fleet, resource.ID) {
			fleet.Resources = append(fleet.Resources, resource)
		}
	}
	return fleet, whole
}
