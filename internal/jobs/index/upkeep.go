package index

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// upkeepSize bounds the jobs of one transaction.
const upkeepSize = 256

// eachChunk calls fn for all the jobs that meet a condition, a few at a time and the oldest first.
func (x *Index) eachChunk(ctx context.Context, condition string, fn func([]Row) error) error {
	for after := int64(0); ; {
		rows, err := store.All(ctx, x.db, scanRow, `SELECT `+rowColumns+` FROM jobs WHERE seq > $1 AND `+condition+` ORDER BY seq LIMIT $2`, after, upkeepSize)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := fn(rows); err != nil {
			return err
		}
		after = rows[len(rows)-1].Seq
	}
}

// Strip gives one body and digest to all the answers of each job that is due. It offers a job again only once that has changed.
func (x *Index) Strip(ctx context.Context, due func(Row) bool, body []byte, result int64) error {
	return x.eachChunk(ctx, `NOT stripped`, func(rows []Row) error {
		if rows = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !due(row) }); len(rows) == 0 {
			return nil
		}
		return x.write(ctx, func(tx *store.Tx) (err error) {
			for _, row := range rows {
				err = cmp.Or(err, tx.Queue(ctx, `UPDATE jobs SET stripped = TRUE WHERE seq = $1`, row.Seq), tx.Queue(ctx,
					`UPDATE job_returns SET body = $2, size = NULL, result = $3, outline = NULL, truncated = FALSE WHERE seq = $1 AND body IS NOT NULL`, row.Seq, body, result))
			}
			return err
		})
	})
}

// Rebuild makes the shapes, terms and counts anew from the jobs and their returns. refile gives a job's shape and labels,
// or false to have it removed. Nobody else may use the index meanwhile.
func (x *Index) Rebuild(ctx context.Context, refile func(Row, []Return) (Shape, []Term, bool)) (removed int, err error) {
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
			c, keep := Change{JID: row.JID, Cached: row.Cached, Partial: row.Partial, Body: row.Body, Returns: roster}, false
			for _, r := range roster {
				c.Minions = append(c.Minions, r.Minion)
			}
			c.Shape, c.Labels, keep = refile(row, roster)
			if keep {
				changes = append(changes, c)
			} else {
				gone = append(gone, row.Seq)
			}
		}
		removed += len(gone)
		return cmp.Or(x.Write(ctx, changes), x.Delete(ctx, gone))
	})
	if err != nil {
		return 0, err
	}
	return removed, x.run(ctx, `DELETE FROM job_returns WHERE seq NOT IN (SELECT seq FROM jobs)`, `DELETE FROM job_counts`,
		fmt.Sprintf(`INSERT INTO job_counts SELECT seq / %d, shape, COUNT(*) FROM jobs GROUP BY 1, 2`, int64(time.Hour)))
}

// run runs statements in one transaction.
func (x *Index) run(ctx context.Context, statements ...string) error {
	return x.write(ctx, func(tx *store.Tx) (err error) {
		for _, statement := range statements {
			err = cmp.Or(err, tx.Queue(ctx, statement))
		}
		return err
	})
}
