package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// MarkCached records that the job cache has listed the jobs at these places.
func (x *Index) MarkCached(ctx context.Context, seqs []int64) error {
	return x.write(ctx, func(tx *store.Tx) error {
		return forEach(ctx, tx, seqs, `UPDATE jobs SET cached = TRUE WHERE seq = $1`)
	})
}

func forEach(ctx context.Context, tx *store.Tx, seqs []int64, statement string) error {
	for _, seq := range seqs {
		if err := tx.Queue(ctx, statement, seq); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes the jobs at these places, with their returns.
func (x *Index) Delete(ctx context.Context, seqs []int64) error {
	return x.write(ctx, func(tx *store.Tx) error {
		gone, err := filings(ctx, tx, "seq", slices.Compact(slices.Sorted(slices.Values(seqs))))
		counts := tally{}
		for _, job := range gone {
			counts.add(job.seq, job.shape, -1)
		}
		return cmp.Or(err, counts.save(ctx, tx),
			forEach(ctx, tx, seqs, `DELETE FROM jobs WHERE seq = $1`),
			forEach(ctx, tx, seqs, `DELETE FROM job_returns WHERE seq = $1`),
			forEach(ctx, tx, seqs, `DELETE FROM job_terms WHERE seq = $1`))
	})
}

// Tidy removes the shapes and counts that no job has any more.
func (x *Index) Tidy(ctx context.Context) error {
	return x.run(ctx, `DELETE FROM job_counts WHERE jobs = 0`,
		`DELETE FROM job_shapes WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.shape = job_shapes.id)`)
}
