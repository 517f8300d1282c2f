package jobs

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
)

type (
	// Change is a job's start, return or end.
	Change = tracker.Change
	// Audience is what decides who may hear a job's events.
	Audience = summary.Audience
)

// Observe adds an observer, which among replicas is told only while this one leads. It must be called before Run.
func (s *Service) Observe(o tracker.Observer) { s.observers = append(s.observers, o) }

type observers []tracker.Observer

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

// Complete adds the job or the return to a change's event: whole, or as anybody who may read the job sees it.
func (s *Service) Complete(e *api.Event, c *Change, whole bool) {
	if c.Type != api.EventJobReturn {
		e.Job = new(c.Job.Describe(whole))
		return
	}
	e.Return = new(s.describe(view{job: &c.Job, whole: whole, ownsSecrets: whole}, c.Return))
	e.Counts = new(c.Job.Counts())
}

// Audience knows a job as soon as the Listener has heard of it.
func (s *Service) Audience(ctx context.Context, jid string) Audience {
	return s.tracking.Audience(ctx, jid)
}
