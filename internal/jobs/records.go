package jobs

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
)

// The methods of this file show the index as the job cache would. They check no rights.

// Record gives a job with all its returns, or api.NotFound. The returns of saltgate's own calls are Lost.
func (s *Service) Record(ctx context.Context, jid string) (normalize.Record, error) {
	s.tracker.active.Store(true)
	job, err := s.indexed(ctx, jid)
	if err == nil {
		job, err = s.inIndex(ctx, job)
	}
	if errors.Is(err, sql.ErrNoRows) || err == nil && !job.cacheable() {
		return normalize.Record{}, noJob(jid)
	} else if err != nil {
		return normalize.Record{}, err
	}
	record := normalize.Record{Load: job.Load, EndedAt: job.LastReturn}
	err = s.index.Returns(ctx, job.seq, "", "", func(r index.Return) bool {
		if r.Predicted {
			record.Load.Minions = append(record.Load.Minions, r.Minion)
		}
		if r.Answered {
			record.Returns = append(record.Returns, s.unpackReturn(jid, r))
		}
		return true
	})
	return record, err
}

// Loads calls fn for each job, newest first, until it gives false. The loads lack their minions.
// lastReturn is zero for a job that nobody has answered.
func (s *Service) Loads(ctx context.Context, fn func(load normalize.Load, lastReturn time.Time) bool) error {
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	return eachRow(ctx, s.index, index.Filter{Shapes: index.Shapes{Hidden: true}}, func(row index.Row) (bool, error) {
		job, ok := s.unpack(row)
		return !ok || !job.cacheable() || fn(job.Load, job.LastReturn.UTC()), nil
	})
}

// Version changes whenever the history does, so it can key a copy of what Loads gave after it was read.
func (s *Service) Version(ctx context.Context) uint64 {
	s.tracker.active.Store(true)
	s.tracker.lock(ctx)
	defer s.tracker.unlock()
	return s.tracker.version.Load()
}

// cacheable reports whether a job cache would hold the job. It stores a runner or wheel job only when that ends.
func (s *summary) cacheable() bool {
	return !s.Load.Uncached && (s.Load.Kind == api.KindLocal || s.Tally.Succeeded+s.Tally.Failed > 0 || !s.LastReturn.IsZero())
}
