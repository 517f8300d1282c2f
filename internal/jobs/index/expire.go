package index

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// MarkCached records that the job cache has listed these jobs.
func (x *Index) MarkCached(ctx context.Context, seqs []int64) error {
	rows := make([][]any, len(seqs))
	for i, seq := range seqs {
		rows[i] = []any{seq}
	}
	return x.execForEach(ctx, `UPDATE jobs SET cached = TRUE WHERE seq = $1`, rows)
}

// Delete removes jobs in one transaction, whose time depends on their number and not on their size.
// No reader sees them or their returns afterwards, but the returns and terms take up room until Sweep has run.
func (x *Index) Delete(ctx context.Context, seqs []int64) error {
	return x.write(ctx, func(tx *store.Tx) error {
		entries, err := findEntries(ctx, tx, "seq", slices.Compact(slices.Sorted(slices.Values(seqs))))
		if err != nil {
			return err
		}
		counts := tally{}
		for _, e := range entries {
			counts.add(e.seq, e.shape, -1)
			if err := tx.Queue(ctx, `DELETE FROM jobs WHERE seq = $1`, e.seq); err != nil {
				return err
			}
			if err := tx.Queue(ctx, `INSERT INTO job_deleted VALUES ($1) ON CONFLICT DO NOTHING`, e.seq); err != nil {
				return err
			}
		}
		return counts.save(ctx, tx)
	})
}

// Sweep removes the returns and terms of all deleted jobs, in short transactions that let other writers in between.
// It may take long. If it is interrupted, the next call goes on where it stopped, in this process or another.
func (x *Index) Sweep(ctx context.Context) error {
	return x.inSteps(ctx, func(tx *store.Tx) (bool, error) {
		seq, err := store.One(ctx, tx, store.Column[int64], `SELECT seq FROM job_deleted ORDER BY seq LIMIT 1`)
		if errors.Is(err, sql.ErrNoRows) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		return false, sweepSome(ctx, tx, seq)
	})
}

// sweepSome removes some of a deleted job's returns and terms. With the last of them, it frees the job's Seq.
func sweepSome(ctx context.Context, tx *store.Tx, seq int64) error {
	// Neither database takes a LIMIT on a DELETE, so each statement first finds the key at which to stop.
	const (
		someReturns = `DELETE FROM job_returns WHERE seq = $1 AND minion <=
			(SELECT MAX(minion) FROM (SELECT minion FROM job_returns WHERE seq = $1 ORDER BY minion LIMIT $2) AS step)`
		someTerms = `DELETE FROM job_terms WHERE seq = $1 AND term <=
			(SELECT MAX(term) FROM (SELECT term FROM job_terms WHERE seq = $1 ORDER BY term LIMIT $2) AS step)`
	)
	returns, err := tx.Exec(ctx, someReturns, seq, stepRows)
	if err != nil {
		return err
	}
	terms, err := tx.Exec(ctx, someTerms, seq, stepRows)
	if err != nil {
		return err
	}
	if returns == stepRows || terms == stepRows {
		return nil
	}
	return tx.Queue(ctx, `DELETE FROM job_deleted WHERE seq = $1`, seq)
}

// Tidy removes the counts and shapes that no job has any more. It searches for them outside any transaction,
// so each removal checks again that its row is unused.
func (x *Index) Tidy(ctx context.Context) error {
	counts, err := store.All(ctx, x.db, func(row store.Scanner) ([]any, error) {
		var hour, shape int64
		err := row.Scan(&hour, &shape)
		return []any{hour, shape}, err
	}, `SELECT hour, shape FROM job_counts WHERE jobs = 0`)
	if err != nil {
		return err
	}
	if err := x.execForEach(ctx, `DELETE FROM job_counts WHERE hour = $1 AND shape = $2 AND jobs = 0`, counts); err != nil {
		return err
	}

	const unused = `NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.shape = job_shapes.id)`
	shapes, err := store.All(ctx, x.db, func(row store.Scanner) ([]any, error) {
		id, err := store.Column[int64](row)
		return []any{id}, err
	}, `SELECT id FROM job_shapes WHERE `+unused)
	if err != nil {
		return err
	}
	return x.execForEach(ctx, `DELETE FROM job_shapes WHERE id = $1 AND `+unused, shapes)
}
