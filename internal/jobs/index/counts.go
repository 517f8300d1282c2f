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

// Counts counts the jobs of the chosen shapes that started at or after since, and before until.
// Whole hours are summed already, so only the jobs in the parts of an hour at either end are read.
func (x *Index) Counts(ctx context.Context, shapes Shapes, since, until time.Time) ([]Count, error) {
	const hour = int64(time.Hour)
	from, to := seqAt(since), seqAt(until)
	wholeFrom := min(to, (from+hour-1)/hour*hour)
	wholeTo := max(wholeFrom, to/hour*hour)
	var q query
	q.add(`SELECT c.hour, s.status, CAST(SUM(c.jobs) AS BIGINT) FROM (
		SELECT hour, shape, jobs FROM job_counts WHERE hour >= ? AND hour < ?`, hourOf(wholeFrom), hourOf(wholeTo))
	for _, part := range [][2]int64{{from, wholeFrom}, {wholeTo, to}} {
		if part[0] < part[1] {
			q.add(` UNION ALL SELECT CAST(? AS BIGINT), shape, COUNT(*) FROM jobs WHERE seq >= ? AND seq < ? GROUP BY shape`,
				hourOf(part[0]), part[0], part[1])
		}
	}
	q.add(`) c CROSS JOIN job_shapes s WHERE s.id = c.shape`)
	shapes.restrict(&q)
	q.add(` GROUP BY c.hour, s.status`)
	return store.All(ctx, x.db, func(row store.Scanner) (c Count, err error) {
		var hours int64
		err = row.Scan(&hours, &c.Status, &c.Jobs)
		c.Hour = time.Unix(0, hours*hour).UTC()
		return c, err
	}, q.text.String(), q.args...)
}
