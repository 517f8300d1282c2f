package index

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// tally sums a transaction's changes to job_counts.
type tally map[struct{ hour, shape int64 }]int64

func (t tally) add(seq, shape, jobs int64) {
	t[struct{ hour, shape int64 }{hourOf(seq), shape}] += jobs
}

func (t tally) save(ctx context.Context, tx *store.Tx) error {
	for key, jobs := range t {
		err := tx.Queue(ctx, `INSERT INTO job_counts VALUES ($1, $2, $3)
			ON CONFLICT (hour, shape) DO UPDATE SET jobs = job_counts.jobs + excluded.jobs`, key.hour, key.shape, jobs)
		if err != nil {
			return err
		}
	}
	return nil
}

// Count is the number of jobs of one status that started in one hour.
type Count struct {
	Hour   time.Time
	Status api.JobStatus
	Jobs   int
}

// Counts counts the jobs of the chosen shapes, from the hour of since to the one before that of until.
func (x *Index) Counts(ctx context.Context, shapes Shapes, since, until time.Time) ([]Count, error) {
	var q query
	q.add(`SELECT c.hour, s.status, CAST(SUM(c.jobs) AS BIGINT) FROM job_counts c CROSS JOIN job_shapes s
		WHERE s.id = c.shape AND c.hour >= ? AND c.hour < ?`, hourOf(seqAt(since)), hourOf(seqAt(until)))
	shapes.restrict(&q)
	q.add(` GROUP BY c.hour, s.status`)
	return store.All(ctx, x.db, func(row store.Scanner) (c Count, err error) {
		var hour int64
		err = row.Scan(&hour, &c.Status, &c.Jobs)
		c.Hour = time.Unix(0, hour*int64(time.Hour)).UTC()
		return c, err
	}, q.text.String(), q.args...)
}
