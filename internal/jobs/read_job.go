package jobs

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
)

// Job gives one job, after waiting up to the given time for it to end.
// One that the caller may not see is api.NotFound, like one that does not exist.
func (s *Service) Job(ctx context.Context, caller *auth.Caller, jid string, wait time.Duration) (api.Job, error) {
	job, err := s.visible(ctx, caller, jid)
	if err == nil && wait > 0 && job.Status == api.JobRunning {
		s.awaitEnd(ctx, jid, wait)
		job, err = s.visible(ctx, caller, jid)
	}
	if err != nil {
		return api.Job{}, err
	}
	return describeJob(caller, &job.Job), nil
}

// awaitEnd returns when the job is over, the time is up, or the job cannot be followed.
func (s *Service) awaitEnd(ctx context.Context, jid string, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	go func() {
		select {
		case <-s.Stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	if run, err := s.Follow(ctx, jid); err == nil {
		defer run.Close()
		_, _ = run.Wait(ctx) // However the wait ends, the job is then read as it is.
	}
}

func (s *Service) visible(ctx context.Context, caller *auth.Caller, jid string) (found, error) {
	if !normalize.ValidJID(jid) {
		return found{}, invalidJID(jid)
	}
	job, err := s.lookUp(ctx, jid)
	absent := errors.Is(err, sql.ErrNoRows) || err == nil && !mayRead(caller, &job.Job)
	if !absent {
		return job, err
	}
	if err := unread(s.History()); err != nil {
		return found{}, err
	}
	return found{}, noJob(jid)
}

func noJob(jid string) error {
	return api.NotFound.Errorf("there is no job %s, or none that you may see", jid)
}

// found is a job that has been looked up.
type found struct {
	summary.Job
	// seq is its place in the index, or 0 if it came from memory.
	seq int64
}

// lookUp gives a job or sql.ErrNoRows. Until the backfill is complete, it also tries the job cache.
func (s *Service) lookUp(ctx context.Context, jid string) (found, error) {
	// The backfill can end during the read, and the leader can change.
	settled := func() bool {
		history := s.History()
		return history.Current || history.Error != nil
	}
	settledBefore := settled()
	job, err := s.indexed(ctx, jid)
	if !errors.Is(err, sql.ErrNoRows) || settledBefore && settled() {
		return job, err
	}
	if err := s.tracking.Fetch(ctx, jid); err != nil {
		return job, err
	}
	return s.indexed(ctx, jid)
}

// indexed gives a job from the tracker's memory or the index, or sql.ErrNoRows.
func (s *Service) indexed(ctx context.Context, jid string) (found, error) {
	live, err := s.tracking.Live(ctx, jid)
	switch {
	case err != nil:
		return found{}, err
	case live != nil:
		return found{Job: *live}, nil
	}
	return s.stored(ctx, jid)
}

func (s *Service) stored(ctx context.Context, jid string) (job found, err error) {
	row, err := s.index.Job(ctx, jid)
	if err == nil {
		job.seq = row.Seq
		job.Job, err = summary.Unpack(row)
	}
	return job, err
}
