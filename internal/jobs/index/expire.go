package index

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/internal/store"
)

// MarkCached records that the job cache has listed the jobs at these places.
func (x *Index) MarkCached(ctx context.Context, seqs []int64) error {
	return x.db.Write(ctx, func(tx *store.Tx) error {
		for _, seq := range seqs {
			if _, err := tx.Exec(ctx, `UPDATE jobs SET cached = TRUE WHERE seq = $1`, seq); err != nil {
				return err
			}
		}
		return nil
	})
}

// Delete removes the jobs at these places, with their returns.
func (x *Index) Delete(ctx context.Context, seqs []int64) error {
	return x.db.Write(ctx, func(tx *store.Tx) error {
		counts := tally{}
		for _, seq := range seqs {
			gone, err := store.All(ctx, tx, scanFiling, `DELETE FROM jobs WHERE seq = $1 RETURNING seq, shape`, seq)
			_, returnsErr := tx.Exec(ctx, `DELETE FROM job_returns WHERE seq = $1`, seq)
			_, termsErr := tx.Exec(ctx, `DELETE FROM job_terms WHERE seq = $1`, seq)
			if err := errors.Join(err, returnsErr, termsErr); err != nil {
				return err
			}
			for _, job := range gone {
				counts.add(job.seq, job.shape, -1)
			}
		}
		return counts.save(ctx, tx)
	})
}

// Tidy removes the shapes and counts that no job has any more.
func (x *Index) Tidy(ctx context.Context) error {
	_, countsErr := x.db.Exec(ctx, `DELETE FROM job_counts WHERE jobs = 0`)
	_, shapesErr := x.db.Exec(ctx, `DELETE FROM job_shapes WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.shape = job_shapes.id)`)
	return errors.Join(countsErr, shapesErr)
}
