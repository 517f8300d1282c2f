package tracker

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
)

// Observer hears what happens to the jobs that lists show. It must be quick, and must not call the tracker.
type Observer interface {
	JobChanged(*Change)
	// JobsMissed says that events of the bus were dropped, and with them changes.
	JobsMissed()
}

// Change is a job's start, return or end, with the job as it then was. It never changes.
type Change struct {
	Type api.EventType
	Job  summary.Job
	// Minions are the job's, sorted, at its start and end.
	Minions []string
	// Return is set if the change is one.
	Return index.Return
}

// Size estimates the change's memory, in bytes.
func (c *Change) Size() int { return 512 + len(c.Return.Body) + 16*len(c.Minions) }

// Head gives the change's event without the job or the return.
func (c *Change) Head() api.Event {
	return api.Event{Type: c.Type, JID: &c.Job.Load.JID, Minion: api.Known(c.Return.Minion)}
}

// Verdict gives the job's kind and status, and whether the change is its end.
func (c *Change) Verdict() (kind api.JobKind, status api.JobStatus, ended bool) {
	return c.Job.Load.Kind, c.Job.Status, c.Type == api.EventJobEnded
}

// Audience says who may hear of the change.
func (c *Change) Audience() summary.Audience { return c.Job.Audience() }
