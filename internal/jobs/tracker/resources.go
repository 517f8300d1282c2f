package tracker

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
)

// Resources says which minion manages which resource. A resource returns under its own id, but only its minion
// can be asked about its job, or told to kill it. A nil Resources has none.
type Resources struct {
	managers map[string]string
	managed  map[string][]string
}

// ResourcesOf gives the resources of a fleet.
func ResourcesOf(fleet target.Fleet) *Resources {
	r := &Resources{managers: map[string]string{}, managed: map[string][]string{}}
	for _, resource := range fleet.Resources {
		r.managers[resource.ID] = resource.Minion
		r.managed[resource.Minion] = append(r.managed[resource.Minion], resource.ID)
	}
	for _, minion := range fleet.Minions {
		delete(r.managers, minion.ID) // An id that is both counts as the minion.
	}
	return r
}

// Has reports whether an id is a resource's.
func (r *Resources) Has(id string) bool { return r.minionOf(id) != id }

// minionOf gives the minion that runs an id's jobs, which for a minion is itself.
func (r *Resources) minionOf(id string) string {
	if r == nil || r.managers[id] == "" {
		return id
	}
	return r.managers[id]
}

// MinionsOf gives the minions that run the jobs of these ids, sorted.
func (r *Resources) MinionsOf(ids []string) []string {
	minions := make([]string, len(ids))
	for i, id := range ids {
		minions[i] = r.minionOf(id)
	}
	slices.Sort(minions)
	return slices.Compact(minions)
}

// slotsOn gives the job's slots that a minion works on: its own, and those of its resources.
func (j *job) slotsOn(minion string) (slots []*slot) {
	ids := []string{minion}
	if j.resources != nil {
		ids = append(ids, j.resources.managed[minion]...)
	}
	for _, id := range ids {
		if s := j.slots[id]; s != nil {
			slots = append(slots, s)
		}
	}
	return slots
}

// hasSeveralProcesses reports whether a minion runs the job in more than one process. Salt keeps track of only one.
func (j *job) hasSeveralProcesses(minion string) bool {
	return !j.Load.SkipsResources() && !j.Load.RunsResourcesInline() && len(j.slotsOn(minion)) > 1
}

// applyResourceRules stops waiting for the returns that Salt never sends in a job with resources.
func (j *job) applyResourceRules() {
	if j.resources == nil || len(j.resources.managers) == 0 {
		return
	}
	ids := j.minions(every)
	for _, id := range j.Load.Bystanders(ids, j.resources.Has) {
		if !j.slots[id].Answered {
			j.remove(id)
		}
	}
	for _, id := range ids {
		j.noteDroppedReturn(id)
	}
}

// noteDroppedReturn follows a resource's return. If its minion ran it inline, the minion has done its own part too,
// and will not tell how that went. It is not silent, or a rerun on silent minions would run that part again.
func (j *job) noteDroppedReturn(id string) {
	if s := j.slots[id]; s == nil || !s.Answered || !j.Load.RunsResourcesInline() {
		return
	}
	minion := j.resources.minionOf(id)
	if s := j.slots[minion]; s != nil && !s.Answered {
		j.set(minion, func(s *slot) {
			s.Status = api.ReturnUnknown
			s.dropped = true
		})
	}
}

// readResources runs beside the owner. It tells running jobs which of their ids are resources.
func (t *Tracker) readResources(ctx context.Context, jobs []*job) {
	resources, err := t.o.Resources(ctx)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		t.o.Log.Warn("the fleet's resources cannot be read, so no minion is judged silent", "jobs", len(jobs), "error", err)
	}
	t.doUnlessStopped(func() {
		for _, j := range jobs {
			j.busy = false
			j.resources = resources
			j.resourcesTried = true
			if t.isCurrent(j) {
				j.applyResourceRules()
				t.touch(j)
			}
		}
	})
}
