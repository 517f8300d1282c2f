package fleet

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/normalize/target"
)

// ResourceFilter chooses resources. The zero ResourceFilter takes all.
type ResourceFilter struct {
	// IDs, Type and Minion are exact.
	IDs          []string
	Type, Minion string
	// Search is a part of the id, in any letter case.
	Search string
}

func (f ResourceFilter) takes(r target.Resource) bool {
	return (len(f.IDs) == 0 || slices.Contains(f.IDs, r.ID)) &&
		(f.Type == "" || f.Type == r.Type) &&
		(f.Minion == "" || f.Minion == r.Minion) &&
		len(containing([]string{r.ID}, f.Search)) > 0
}

// Resources lists the resources that the caller may see, with the named grains.
func (s *Service) Resources(
	ctx context.Context, caller *auth.Caller, filter ResourceFilter, grains []string, page Page,
) (list api.ResourceList, err error) {
	choose, err := chooser(grains)
	if err != nil {
		return list, err
	}
	v, err := s.view(ctx, caller)
	if err != nil {
		return list, err
	}
	position := func(i int) string { return v.Resources[i].ID + "\x00" + v.Resources[i].Type }
	list.Items, list.NextCursor, err = pageOf(page, len(v.Resources), position, func(i int) (api.Resource, bool) {
		r := v.Resources[i]
		if !filter.takes(r) || !v.holds(v.rights.Sees(), r) {
			return api.Resource{}, false
		}
		var minion *string
		if i, accepted := v.find(r.Minion); accepted && v.sees(i) {
			minion = &r.Minion
		} else if filter.Minion != "" {
			return api.Resource{}, false
		}
		var shown any
		if r.Grains != nil && v.holds(v.rights.ReadsGrains(), r) {
			shown = choose(r.Grains)
		}
		return api.Resource{
			ID: r.ID, Type: textOrNil(r.Type), Minion: minion,
			Grains: packed.AppendJSON(nil, shown), LastSeen: s.activity.of(r.ID).lastSeen.orNil(),
		}, true
	})
	return list, err
}

func textOrNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// holds reports whether a right covers a resource. As on the master, a right on its minion is not enough.
func (v *view) holds(right acl.Minions, r target.Resource) bool {
	return right.HasResource(v.Fleet, r.ID)
}

// countVisible counts the resources that the caller may see.
func (v *view) countVisible(resources []target.Resource) (count int) {
	for _, r := range resources {
		if v.holds(v.rights.Sees(), r) {
			count++
		}
	}
	return count
}
