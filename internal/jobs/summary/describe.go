package summary

import (
	"cmp"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
)

// Describe gives the job as the API shows it, with its inline pillar or with that masked.
func (j *Job) Describe(withPillar bool) api.Job {
	load := j.Load
	load.Metadata = WithoutIntent(load.Metadata)
	if !withPillar {
		masked, _ := normalize.MaskPillar(load.Arg)
		load.Arg, _ = masked.([]any)
	}
	job := load.Job()
	job.Status = j.Status
	job.Counts = j.Counts()
	job.Housekeeping = j.Hidden()
	job.ParentJID = api.Known(j.Parent)
	job.KilledBy = api.Known(j.KilledBy)
	job.KilledAt = api.Known(j.KilledAt.UTC())
	job.SilentSyndics = append(job.SilentSyndics, j.SilentSyndics...)
	job.Unconfirmed = j.Unconfirmed > 0
	switch {
	case j.Sent:
		job.Source = new(api.SourceAPI)
	case j.Parent != "":
		job.Source = new(api.SourceOrchestration)
	}
	if ended := j.ended(); !ended.IsZero() {
		job.EndedAt = new(ended.UTC())
		job.DurationMS = j.durationMS(ended)
	}
	return job
}

// ended is zero while the job runs, and if its end is not known.
func (j *Job) ended() time.Time {
	ended := cmp.Or(j.LastReturn, j.GivenUp)
	switch {
	case j.Status == api.JobRunning || ended.IsZero():
		return time.Time{}
	case j.KilledAt.After(ended):
		return j.KilledAt
	case ended.Before(j.Started()):
		return j.Started() // The master gives a salt-call job its jid when the return arrives.
	}
	return ended
}

func (j *Job) durationMS(ended time.Time) *float64 {
	took := ended.Sub(j.Started())
	if j.Load.KnownOnlyAtItsEnd() {
		took = j.StatesTook
	}
	return api.Known(float64(took.Microseconds()) / 1000)
}
