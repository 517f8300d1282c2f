package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
)

// GrainNames lists the names in the grains that the caller may read: those at the top, or in the map that a path leads to.
func (s *Service) GrainNames(
	ctx context.Context, caller *auth.Caller, under string, page Page,
) (list api.GrainNameList, err error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return list, err
	}
	inside := target.Follow(under)
	counts := packed.CountKeys(func(yield func(target.Data) bool) {
		for i := range v.Minions {
			grains := v.grains(i)
			if grains != nil && under != "" {
				found, _ := inside(grains)
				grains, _ = found.(target.Data)
			}
			if grains != nil && v.sees(i) && !yield(grains) {
				return
			}
		}
	})
	names := slices.Sorted(maps.Keys(counts))
	list.Items, list.NextCursor, err = pageOf(page, len(names), func(i int) string { return names[i] },
		func(i int) (api.GrainName, bool) {
			return api.GrainName{Name: names[i], Minions: counts[names[i]]}, true
		})
	return list, err
}
