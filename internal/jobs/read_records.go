package jobs

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
)

// The methods of this file show the index as the job cache would. They check no rights.

// Record gives a job with all its returns, or api.NotFound. The returns of saltgate's own calls are Lost.
// It also gives the job whose jid a wheel call's caller was told, even if the job cache has that under another.
func (s *Service) Record(ctx context.Context, jid string) (normalize.Record, error) {
	job, err := s.indexed(ctx, jid)
	if err == nil {
		job, err = s.inIndex(ctx, job)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && !cacheable(&job.Job) && !job.Load.Uncached {
		return normalize.Record{}, noJob(jid)
	} else if err != nil {
		return normalize.Record{}, err
	}
	record := normalize.Record{Load: job.Load, EndedAt: job.LastReturn}
	page, err := s.index.ReturnPage(ctx, job.seq, index.Choice{}, math.MaxInt)
	if err != nil {
		return record, err
	}
	for i, r := range page.Returns {
		page.Returns[i].Body = nil // It can be collected as soon as it is decoded.
		if r.Predicted {
			record.Load.Minions = append(record.Load.Minions, r.Minion)
		}
		if r.Answered {
			record.Returns = append(record.Returns, s.unpackReturn(jid, r))
		}
	}
	return record, nil
}

// Loads calls fn for each job, newest first, until it gives false. The loads lack their minions.
// lastReturn is zero for a job that nobody has answered.
func (s *Service) Loads(ctx context.Context, fn func(load normalize.Load, lastReturn time.Time) bool) error {
	if err := s.tracking.CatchUp(ctx); err != nil {
		return err
	}
	return s.index.Walk(ctx, index.Filter{Shapes: index.Shapes{Hidden: true}}, func(row index.Row) bool {
		job, ok := s.unpack(row)
		return !ok || !cacheable(&job) || fn(job.Load, job.LastReturn.UTC())
	})
}

// Load gives one job as Loads would, and whether Loads would give it at all.
func (s *Service) Load(
	ctx context.Context, jid string,
) (load normalize.Load, lastReturn time.Time, listed bool, err error) {
	job, err := s.indexed(ctx, jid)
	if errors.Is(err, sql.ErrNoRows) {
		return load, lastReturn, false, nil
	}
	return job.Load, job.LastReturn.UTC(), err == nil && cacheable(&job.Job), err
}

// Changes names the jobs that have changed since an earlier call gave now, some perhaps twice.
// If ok is false, as it is for a since of 0, they are not known and Loads must be called again.
func (s *Service) Changes(ctx context.Context, since uint64) (jids []string, now uint64, ok bool) {
	changes, err := s.tracking.Changes(ctx, since)
	return changes.JIDs, changes.Next, changes.Whole && err == nil
}

// cacheable reports whether a job cache would hold the job. It stores a runner or wheel job only when that ends.
func cacheable(job *summary.Job) bool {
	answered := job.Tally.Succeeded+job.Tally.Failed > 0 || !job.LastReturn.IsZero()
	return !job.Load.Uncached && (job.Load.Kind == api.KindLocal || answered)
}
