package jobs

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/normalize/value"
)

// valuesLife is how long after a job's end its caller can fetch results that the master does not keep.
const valuesLife = 10 * time.Minute

// DropValues follows a master that keeps no returns, until ctx ends: it leaves of each job only the verdicts.
func (s *Service) DropValues(ctx context.Context) {
	for cluster.Sleep(ctx, time.Minute) {
		if err := s.dropValues(ctx, time.Now().Add(-valuesLife)); err != nil && ctx.Err() == nil {
			s.Log.Error("returns that the master does not keep are still in the index", "error", err)
		}
	}
}

func (s *Service) dropValues(ctx context.Context, endedBefore time.Time) error {
	opts := s.Config.Current().Opts
	if value.Truthy(opts.Get("job_cache")) || value.Truthy(opts.Get("ext_job_cache")) {
		return nil
	}
	rule, err := s.Retention(ctx)
	if err != nil {
		return err
	}
	body, result := summary.Stripped()
	return s.index.Strip(ctx, func(row index.Row) bool {
		job, err := summary.Unpack(row)
		if err != nil {
			return true
		}
		// A minion sets the time of its return, so one that lies ahead holds nothing back.
		justReturned := job.LastReturn.After(endedBefore) && job.LastReturn.Before(time.Now().Add(valuesLife))
		justEnded := justReturned || job.GivenUp.After(endedBefore)
		retained := rule.Keeps(row.Started(), s.RetentionNow()) && !job.KeepsSecrets()
		return job.Status != api.JobRunning && !justEnded && !retained && row.Started().Before(endedBefore)
	}, body, result)
}
