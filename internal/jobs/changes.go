package jobs

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
)

// Observer hears what happens to the jobs that lists show. It must be quick, and must not call the service.
type Observer interface {
	JobChanged(*Change)
	// JobsMissed says that events of the bus were dropped, and with them changes.
	JobsMissed()
}

// Observe adds an observer, which among replicas is told only while this one leads. It must be called before Run.
func (s *Service) Observe(o Observer) { s.observers = append(s.observers, o) }

type observers []Observer

func (all *observers) JobChanged(c *Change) {
	for _, o := range *all {
		o.JobChanged(c)
	}
}

func (all *observers) JobsMissed() {
	for _, o := range *all {
		o.JobsMissed()
	}
}

// Change is a job's start, return or end, with the job as it then was. It never changes.
type Change struct {
	// Minions are the job's, sorted, at its start and end.
	Minions []string

	kind api.EventType
	job  summary
	ret  index.Return
}

// Size estimates the change's memory, in bytes.
func (c *Change) Size() int { return 512 + len(c.ret.Body) + 16*len(c.Minions) }

// Head gives the change's event without the job or the return.
func (c *Change) Head() api.Event {
	return api.Event{Type: c.kind, JID: &c.job.Load.JID, Minion: api.Known(c.ret.Minion)}
}

// Verdict gives the job's kind and status, and whether the change is its end.
func (c *Change) Verdict() (kind api.JobKind, status api.JobStatus, ended bool) {
	return c.job.Load.Kind, c.job.Status, c.kind == api.EventJobEnded
}

// Audience says who may hear of the change.
func (c *Change) Audience() Audience { return c.job.audience() }

// Complete adds the job or the return to a change's event.
func (s *Service) Complete(e *api.Event, c *Change, withPillar bool) {
	if c.kind == api.EventJobReturn {
		e.Return, e.Counts = new(s.describeAnswer(&c.job, c.ret, withPillar)), new(c.job.counts())
	} else {
		e.Job = new(c.job.describe(withPillar))
	}
}

// Audience is what decides who may hear a job's events.
type Audience struct {
	// Owner is empty if it is not known.
	Owner string
	// ShowsOtherJobs says that the result holds other jobs, whose inline pillar is not the owner's to see.
	ShowsOtherJobs bool
	// Internal says that the result may be saltgate's own reading of files, keys or grains, to which the right to jobs does not extend.
	Internal bool
}

func (s *summary) audience() Audience {
	return Audience{Owner: s.Load.User, ShowsOtherJobs: s.Load.ShowsOtherJobs()}
}

// Audience knows a job as soon as the Listener has heard of it.
func (s *Service) Audience(ctx context.Context, jid string) Audience {
	return s.tracking.audience(ctx, jid)
}

func (x *indexer) audience(ctx context.Context, jid string) Audience {
	// The calls are noted first: one that is acknowledged after this has marked its job by the time that is read.
	x.tracker.mu.Lock()
	unacknowledged := slices.Collect(maps.Keys(x.tracker.notifier.ownCalls))
	x.tracker.mu.Unlock()
	job := x.tracker.live(ctx, jid)
	if job == nil {
		stored, err := x.stored(ctx, jid) // A job that is not known has no owner.
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return Audience{Internal: true}
		}
		job = &stored.summary
	}
	a := job.audience()
	a.Internal = !a.ShowsOtherJobs && (job.Own || job.Twin || slices.Contains(unacknowledged, job.fun()))
	return a
}
