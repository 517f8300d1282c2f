package jobs

import (
	"context"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Rebuild makes an index that has lost rows agree with itself, and gives the number of jobs that it had to remove.
// A job that lacks a return goes whole, as it could pass for a success. The job cache brings back those that it has.
func Rebuild(ctx context.Context, db *store.DB) (removed int, err error) {
	x, err := index.Open(ctx, db)
	if err != nil {
		return 0, err
	}
	return x.Rebuild(ctx, func(row index.Row, roster []index.Return) (index.Shape, []index.Term, bool) {
		job, err := summary.Unpack(row)
		var found summary.Tally
		for _, r := range roster {
			found.Add(r.Status, 1)
		}
		return job.Shape(), job.Labels(), err == nil && found == job.Tally
	})
}
