package index

import (
	"context"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// Rebuild makes the shapes, terms and counts anew from the jobs and their returns. describe gives a job's shape
// and labels, or false to have the job removed. Nobody else may use the index meanwhile.
func (x *Index) Rebuild(ctx context.Context, describe func(Row, []Return) (Shape, []Term, bool)) (removed int, err error) {
	if err := x.run(ctx, `DELETE FROM job_shapes`, `DELETE FROM job_terms`); err != nil {
		return 0, err
	}
	err = x.eachChunk(ctx, `TRUE`, func(rows []Row) error {
		var changes []Change
		var gone []int64
		for _, row := range rows {
			roster, err := x.Roster(ctx, row.Seq)
			if err != nil {
				return err
			}
			shape, labels, keep := describe(row, roster)
			if !keep {
				gone = append(gone, row.Seq)
				continue
			}
			changes = append(changes, Change{
				JID: row.JID, Shape: shape, Cached: row.Cached, Partial: row.Partial, Body: row.Body,
				Labels: labels, Returns: roster, Secret: true, // StripSecrets looks at each again.
			})
		}
		if err := x.Write(ctx, changes); err != nil {
			return err
		}
		removed += len(gone)
		return x.Delete(ctx, gone)
	})
	if err != nil {
		return 0, err
	}
	// This does the work of Sweep, and also finds the returns of jobs whose rows were lost.
	return removed, x.run(ctx,
		`DELETE FROM job_returns WHERE seq NOT IN (SELECT seq FROM jobs)`,
		`DELETE FROM job_deleted`,
		`DELETE FROM job_counts`,
		fmt.Sprintf(`INSERT INTO job_counts SELECT seq / %d, shape, COUNT(*) FROM jobs GROUP BY 1, 2`, int64(time.Hour)))
}

// eachChunk calls fn for all the jobs that meet a condition, a few at a time and the oldest first.
func (x *Index) eachChunk(ctx context.Context, condition string, fn func([]Row) error) error {
	const chunkSize = 256
	nextChunk := `SELECT ` + rowColumns + ` FROM jobs WHERE seq > $1 AND ` + condition + ` ORDER BY seq LIMIT $2`
	for after := int64(0); ; {
		rows, err := store.All(ctx, x.db, scanRow, nextChunk, after, chunkSize)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := fn(rows); err != nil {
			return err
		}
		after = rows[len(rows)-1].Seq
	}
}

// run runs statements in one transaction.
func (x *Index) run(ctx context.Context, statements ...string) error {
	return x.write(ctx, func(tx *store.Tx) error {
		for _, statement := range statements {
			if err := tx.Queue(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}
