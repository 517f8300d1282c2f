package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
)

const (
	defaultBuckets = 24
	maxBuckets     = 1000
)

// Buckets says how a period is divided.
type Buckets struct {
	// Length is a whole number of hours.
	Length time.Duration
	// Exact keeps the period from being widened to whole buckets.
	Exact bool
}

// Stats counts the jobs that the caller may see, by status. The period ends now unless it is given.
// Of the filter, only Kind, Fun, User, Since, Until and Housekeeping count.
func (s *Service) Stats(ctx context.Context, caller *auth.Caller, f Filter, buckets Buckets) (api.JobStats, error) {
	bucket := buckets.Length
	stats, err := emptyStats(f.Since, f.Until, bucket)
	if err != nil {
		return stats, err
	}
	x, err := f.forIndex(caller)
	if err != nil {
		return stats, err
	}
	if err := s.tracking.CatchUpForList(ctx); err != nil {
		return stats, err
	}
	first := stats.Buckets[0].Start
	since, until := first, first.Add(bucket*time.Duration(len(stats.Buckets)))
	if buckets.Exact {
		since, until = cmp.Or(f.Since, since), cmp.Or(f.Until, until)
	}
	counts, err := s.index.Counts(ctx, x.Shapes, since, until)
	if err != nil {
		return stats, err
	}
	for _, c := range counts {
		addJobs(&stats.Total, c.Status, c.Jobs)
		addJobs(&stats.Buckets[c.Hour.Sub(first)/bucket].Counts, c.Status, c.Jobs)
	}
	if len(counts) == 0 {
		return stats, unread(s.History())
	}
	return stats, nil
}

func emptyStats(since, until time.Time, bucket time.Duration) (stats api.JobStats, err error) {
	if until.IsZero() {
		until = time.Now()
	}
	if since.IsZero() {
		since = until.Add(-1).Truncate(bucket).Add(-(defaultBuckets - 1) * bucket)
	}
	switch {
	case !since.Before(until):
		return stats, api.InvalidRequest.Errorf("since must be before until")
	case until.Sub(since) > maxBuckets*bucket:
		return stats, api.InvalidRequest.Errorf("the period is longer than %d intervals; shorten it, or count by day",
			maxBuckets)
	case since.Unix() < 0:
		return stats, api.InvalidRequest.Errorf("the period starts before 1970")
	}
	for start := since.UTC().Truncate(bucket); start.Before(until); start = start.Add(bucket) {
		stats.Buckets = append(stats.Buckets, api.StatsBucket{Start: start})
	}
	return stats, nil
}

func addJobs(c *api.StatusCounts, status api.JobStatus, jobs int) {
	switch status {
	case api.JobRunning:
		c.Running += jobs
	case api.JobSucceeded:
		c.Succeeded += jobs
	case api.JobFailed:
		c.Failed += jobs
	case api.JobIncomplete:
		c.Incomplete += jobs
	case api.JobKilled:
		c.Killed += jobs
	case api.JobUnknown:
		c.Unknown += jobs
	}
}
