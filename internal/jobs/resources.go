package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/normalize/target"
)

// fleetTimeout bounds the wait for the inventory, which may have to ask the master.
const fleetTimeout = 10 * time.Second

// Resources says which minion manages which resource.
type Resources = tracker.Resources

// Resources reads the fleet's resources.
func (s *Service) Resources(ctx context.Context) (*Resources, error) {
	if !s.Config.Current().Release.RunsJobsOnResources() {
		return &Resources{}, nil
	}
	fleet, err := s.fleetSoon(ctx)
	if err != nil {
		return nil, err
	}
	return tracker.ResourcesOf(fleet), nil
}

func (s *Service) fleetSoon(ctx context.Context) (target.Fleet, error) {
	ctx, cancel := context.WithTimeout(ctx, fleetTimeout)
	defer cancel()
	return s.Fleet(ctx)
}

// CheckList refuses to put a list of ids in a target's place if the list would reach more than the target does.
// Salt lets a resource have the id of a minion, and a list with that id runs on both.
func (s *Service) CheckList(ctx context.Context, original target.Spec, ids []string) error {
	settings := s.Config.Current()
	if !settings.Release.RunsJobsOnResources() || original.Type == target.List {
		return nil
	}
	fleet, err := s.Fleet(ctx)
	if err != nil {
		return err
	}
	shared := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return fleet.Minion(id) == nil || len(fleet.ResourcesNamed(id)) == 0
	})
	if len(shared) == 0 {
		return nil
	}
	matcher := target.Compile(original, settings.Targeting())
	reached, err := matcher.Reaches(fleet)
	if err != nil {
		return err
	}
	managed := fleet.ResourcesByMinion()
	for _, id := range shared {
		onMinion, err := matcher.Accepts(*fleet.Minion(id), managed[id]...)
		onResource := slices.ContainsFunc(reached, func(r target.ResourceMatch) bool {
			return r.ID == id && r.Match == target.Yes
		})
		if err != nil || onMinion != target.Yes || !onResource {
			return api.Conflict.Errorf("%.100q is the id of a minion and of a resource, "+
				"and the target may mean only one of them; "+
				"saltgate would have to send the job to both, so give the resource another id", id)
		}
	}
	return nil
}
