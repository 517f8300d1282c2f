package tracker

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/summary"
)

// readPatience bounds a caller's wait for the tracker, whatever holds it up.
const readPatience = 8 * time.Second

var errBehind = api.Unavailable.Errorf("the job index is behind the master's events; try again shortly")

// beginRead notes that the gateway is in use, and bounds the reader's wait.
func (t *Tracker) beginRead(ctx context.Context) (context.Context, context.CancelFunc) {
	t.used.Store(true)
	return context.WithTimeoutCause(ctx, readPatience, errBehind)
}

// CatchUp is Flush for a caller who is about to read the index.
func (t *Tracker) CatchUp(ctx context.Context) error {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	return t.Flush(ctx)
}

// Changes catches up, and names the jobs that were written from a number of the journal on.
func (t *Tracker) Changes(ctx context.Context, since uint64) (excerpt Excerpt, err error) {
	if err := t.CatchUp(ctx); err != nil {
		return excerpt, err
	}
	err = t.do(ctx, func() { excerpt = t.journal.since(since) })
	return excerpt, err
}

// Live gives a job that the index may not have as it is, and otherwise nil. It has all that was heard before the call.
func (t *Tracker) Live(ctx context.Context, jid string) (*summary.Job, error) {
	seen, err := t.look(ctx, jid)
	if err != nil || !seen.inParts {
		return seen.job, err
	}
	// The verdict on a part is not the job's.
	if err := t.Fetch(ctx, jid); err != nil {
		return nil, err
	}
	seen, err = t.look(ctx, jid)
	return seen.job, err
}

// snapshot is what the tracker's memory has of a job.
type snapshot struct {
	// job is nil if it is not in memory.
	job *summary.Job
	// inParts says that the job cache has given only its first parts.
	inParts bool
}

func (t *Tracker) look(ctx context.Context, jid string) (snapshot, error) {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	return t.snapshot(ctx, jid)
}

// snapshot runs beside the owner. It waits for the job to be loaded only if events are waiting for that.
func (t *Tracker) snapshot(ctx context.Context, jid string) (snapshot, error) {
	if err := t.sync(ctx); err != nil {
		return snapshot{}, err
	}
	take := func(j *job) snapshot {
		seen := snapshot{inParts: t.inParts[jid]}
		if j != nil {
			seen.job = new(j.Job)
		}
		return seen
	}
	var seen snapshot
	var parked bool
	err := t.do(ctx, func() {
		seen = take(t.jobs[jid])
		parked = t.loader.count[jid] > 0
	})
	if err != nil || !parked {
		return seen, err
	}
	return withJob(ctx, t, jid, func(j *job) (snapshot, error) { return take(j), nil })
}

// Audience says who may hear of a job, as soon as the inbox has heard of it. If that cannot be told, nobody may.
func (t *Tracker) Audience(ctx context.Context, jid string) summary.Audience {
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	// The calls are noted first: one that is acknowledged after this has marked its job by the time that is read.
	var unacknowledged map[string]int
	if err := t.do(ctx, func() { unacknowledged = t.notifier.heldFunctions() }); err != nil {
		return summary.Audience{Internal: true}
	}
	job, err := t.lookUp(ctx, jid)
	if err != nil && !errors.Is(err, sql.ErrNoRows) { // A job that is not known has no owner.
		return summary.Audience{Internal: true}
	}
	audience := job.Audience()
	audience.Internal = !audience.ShowsOtherJobs && (job.Own || job.Twin || unacknowledged[job.Fun()] > 0)
	return audience
}

// lookUp runs beside the owner. It gives a job from memory or the index, or sql.ErrNoRows.
func (t *Tracker) lookUp(ctx context.Context, jid string) (summary.Job, error) {
	seen, err := t.snapshot(ctx, jid)
	if err != nil {
		return summary.Job{}, err
	}
	if seen.job != nil {
		return *seen.job, nil
	}
	row, err := t.index.Job(ctx, jid)
	if err != nil {
		return summary.Job{}, err
	}
	return summary.Unpack(row)
}

// Figures tell how busy a tracker is.
type Figures struct {
	// Running counts the jobs that are followed, and Backlog the events and jobs that wait for the index.
	Running, Backlog int
	// Lag is the age of the oldest change that waits for the index.
	Lag time.Duration
}

// Figures waits for no database.
func (t *Tracker) Figures() (f Figures) {
	t.doUnlessStopped(func() {
		for _, j := range t.jobs {
			if j.Status == api.JobRunning && !j.Hidden() {
				f.Running++
			}
		}
		f.Backlog = t.inbox.Len() + len(t.loader.parked) + len(t.writer.dirty)
		if !t.writer.dirtySince.IsZero() {
			f.Lag = time.Since(t.writer.dirtySince)
		}
	})
	return f
}
