package jobs

import (
	"context"
	"strings"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

// maxMergedMinions is the most minions whose histories are read one by one. The jobs of more are common enough
// to be found by reading the newest.
const maxMergedMinions = 32

// pageOfMinions reads a page of jobs, taking the filter's minion as a wildcard pattern. The index knows only exact
// ids, so the pattern is first matched against the accepted minions.
func (s *Service) pageOfMinions(ctx context.Context, f index.Filter, limit int) ([]index.Row, error) {
	if err := s.tracking.CatchUpForList(ctx); err != nil {
		return nil, err
	}
	minions, err := s.minionsMeant(ctx, f.Minion)
	if err != nil {
		return nil, err
	}
	if len(minions) <= maxMergedMinions {
		return s.index.PageOfAny(ctx, f, minions, limit)
	}
	f.Minion, f.MinionPattern = "", strings.TrimSpace(f.Minion)
	return s.index.Page(ctx, f, limit)
}

// minionsMeant gives the ids that a typed filter stands for. One that the history has as it is means only itself.
func (s *Service) minionsMeant(ctx context.Context, typed string) ([]string, error) {
	known, err := s.index.KnowsMinion(ctx, typed)
	if err != nil || known {
		return []string{typed}, err
	}
	pattern := strings.TrimSpace(typed)
	ids := []string{pattern} // Its key may be gone.
	fleet, err := s.fleetSoon(ctx)
	if err != nil && !strings.Contains(pattern, "*") {
		return ids, nil // The history can be read while the master is away.
	}
	if err != nil || fleet.Minion(typed) != nil {
		return ids, err
	}
	fits := wildcard.Whole(pattern)
	for _, minion := range fleet.Minions {
		if fits(minion.ID) {
			ids = append(ids, minion.ID)
		}
	}
	return ids, nil
}
