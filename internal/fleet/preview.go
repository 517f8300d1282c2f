package fleet

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Preview says whom a job with the target would reach.
func (s *Service) Preview(ctx context.Context, caller *auth.Caller, spec target.Spec) (api.Preview, error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return api.Preview{}, err
	}
	t, err := v.parse(ctx, spec)
	if err != nil {
		return api.Preview{}, err
	}
	fleet, whole := v.subjects(t)
	found, err := t.Select(fleet)
	if err != nil {
		return api.Preview{}, err
	}
	p := api.Preview{
		Target: t.Normal, Tree: new(t.Tree()), Warnings: append(t.Warnings, found.Warnings...),
		Matched: found.Matched, Undetermined: found.Undetermined, Unknown: found.Unknown,
		ExpectedOnly: found.ExpectedOnly, Resources: v.previewResources(found.Resources),
		Syndics: value.Truthy(s.opts.Config.Current().Opts.Get("order_masters")),
	}
	p.Warnings = append(p.Warnings, t.Unmatched(fleet, v.audience(fleet, p.Syndics))...)
	p.Warnings = p.Warnings[:min(len(p.Warnings), target.MaxWarnings)]
	if v.hidesGroups(t) {
		conceal(&p, t)
	}
	// Whether the master publishes depends on every minion, so it is no answer for a caller who
	// sees a part. A master of syndics always publishes.
	if whole && !p.Syndics {
		err = dropUnpublished(&p, t, fleet)
	}
	return p, err
}

// audience says what warnings may tell the caller of the visible fleet. Whoever sees a minion may match on its
// grains, but is shown them only with a further right.
func (v *view) audience(visible target.Fleet, syndics bool) target.Audience {
	audience := target.Audience{Shown: func() target.Fleet { return v.readable(visible) }}
	if !v.rights.Sees().All() {
		audience.Scope = " that you may see"
	}
	if syndics {
		audience.Scope += " (those behind syndics are not known)"
	}
	return audience
}

// readable gives a part of the fleet with only the grains and pillar that the caller may read.
func (v *view) readable(visible target.Fleet) target.Fleet {
	shown := target.Fleet{Minions: slices.Clone(visible.Minions), Resources: slices.Clone(visible.Resources)}
	for i := range shown.Minions {
		m := &shown.Minions[i]
		readsGrains, readsPillar := v.rights.ReadsGrains().All(), v.rights.ReadsPillar().All()
		if !readsGrains || !readsPillar {
			whole := *v.Minion(m.ID) // A rule may target by the data that is hidden.
			readsGrains, readsPillar = v.rights.ReadsGrains().Has(whole), v.rights.ReadsPillar().Has(whole)
		}
		if !readsGrains {
			m.Grains = nil
		}
		if !readsPillar {
			m.Pillar = nil
		}
	}
	for i := range shown.Resources {
		shown.Resources[i].Grains = nil
	}
	return shown
}

func (v *view) previewResources(resources []target.Resource) []api.PreviewResource {
	described := make([]api.PreviewResource, len(resources))
	for i, resource := range resources {
		described[i] = api.PreviewResource{ID: resource.ID, Type: resource.Type}
		if v.seesID(resource.Minion) {
			described[i].Minion = resource.Minion
		}
	}
	return described
}

// seesID reports whether the caller may know of an id, be it a minion's or a resource's.
func (v *view) seesID(id string) bool {
	if i, isMinion := v.find(id); isMinion {
		return v.sees(i)
	}
	return v.rights.Sees().All() || len(v.ResourcesNamed(id)) > 0 && v.rights.Sees().HasResource(v.Fleet, id)
}

func dropUnpublished(p *api.Preview, t *target.Target, fleet target.Fleet) error {
	reached := slices.Concat(p.Matched[:min(1, len(p.Matched))], p.Undetermined[:min(1, len(p.Undetermined))])
	if len(reached) == 0 {
		return nil
	}
	if published, err := t.Published(fleet); published || err != nil {
		return err
	}
	p.Matched = []string{}
	p.Undetermined = []string{}
	p.Resources = []api.PreviewResource{}
	p.Warnings = append(p.Warnings, api.TargetWarning{
		Code: "not_published", Length: utf8.RuneCountInString(p.Tgt),
		Message: "the master expects no minion to match, so it would send nothing, although " +
			reached[0] + " might accept the job",
	})
	return nil
}

// hidesGroups reports whether the target's nodegroups spell out an id that the caller may not see.
func (v *view) hidesGroups(t *target.Target) bool {
	return !v.rights.Sees().All() && slices.ContainsFunc(t.NamedByGroups(), func(id string) bool { return !v.seesID(id) })
}

// conceal leaves in a preview nothing of its nodegroups' definitions.
func conceal(p *api.Preview, t *target.Target) {
	p.Compound = nil
	p.Tree = nil
	p.Warnings = slices.DeleteFunc(p.Warnings, t.OnGroup)
	written := strings.FieldsFunc(p.Tgt, func(r rune) bool { return strings.ContainsRune(" ,", r) })
	// A T@ term makes the master expect an id that it does not know.
	p.ExpectedOnly = slices.DeleteFunc(p.ExpectedOnly, func(id string) bool { return slices.Contains(p.Unknown, id) })
	p.Unknown = slices.DeleteFunc(p.Unknown, func(id string) bool {
		return !slices.Contains(written, id) && !slices.Contains(written, "L@"+id)
	})
}

// Nodegroups lists the master's nodegroups. A caller who may see no minion gets none.
func (s *Service) Nodegroups(ctx context.Context, caller *auth.Caller, page Page) (list api.NodegroupList, err error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return list, err
	}
	var names []string
	for name := range v.targeting.Nodegroups.Named() {
		names = append(names, name)
	}
	slices.Sort(names)
	list.Items, list.NextCursor, err = pageOf(page, len(names), func(i int) string { return names[i] },
		func(i int) (api.Nodegroup, bool) { return v.nodegroup(names[i]), !v.rights.Sees().None() })
	return list, err
}

func (v *view) nodegroup(name string) api.Nodegroup {
	group := api.Nodegroup{Name: name, TgtType: target.Compound, Warnings: []api.TargetWarning{}}
	t, err := target.Parse(target.Spec{Tgt: name, Type: target.Nodegroup}, v.targeting)
	switch {
	case err != nil && v.rights.Sees().All():
		group.Error = new(err.Error())
	case err != nil:
		group.Error = new("its definition is malformed")
	case !v.hidesGroups(t):
		group.Tgt = t.Normal.Compound
		group.Warnings = t.Warnings
	}
	return group
}

// CheckTime refuses a target whose regular expressions run too long on this fleet. The master has
// no such limit, and would lose a worker to it. CheckTime goes by what is in memory, and waits for nothing.
func (s *Service) CheckTime(t *target.Target) error {
	if !t.Uses(target.PCRE, target.GrainPCRE, target.PillarPCRE) {
		return nil
	}
	_, err := t.Select(s.current().latest.Load().Fleet)
	return err
}
