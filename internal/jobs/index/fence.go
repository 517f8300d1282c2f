package index

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// ErrDeposed is the error of a writer's changes once a later writer exists.
var ErrDeposed = errors.New("another replica has taken over the job index")

// Writer gives the index to its one writer. From then on no earlier writer can change a job.
func (x *Index) Writer(ctx context.Context) (*Index, error) {
	w := &Index{db: x.db, known: &knownJIDs{}}
	const nextEpoch = `INSERT INTO job_writer VALUES (1, 1)
		ON CONFLICT (id) DO UPDATE SET epoch = job_writer.epoch + 1 RETURNING epoch`
	return w, x.db.Write(ctx, func(tx *store.Tx) (err error) {
		w.epoch, err = store.One(ctx, tx, store.Column[int64], nextEpoch)
		if err != nil {
			return err
		}
		w.known.floor, err = store.One(ctx, tx, store.Column[string], `SELECT COALESCE(MAX(jid), '') FROM jobs`)
		return err
	})
}

// write runs a transaction on the job tables, unless this is a writer that has been deposed.
func (x *Index) write(ctx context.Context, fn func(*store.Tx) error) error {
	return x.db.Write(ctx, func(tx *store.Tx) error {
		if x.epoch == 0 {
			return fn(tx)
		}
		epoch, err := store.One(ctx, tx, store.Column[int64], `SELECT epoch FROM job_writer`)
		switch {
		case err != nil:
			return err
		case epoch != x.epoch:
			return ErrDeposed
		}
		return fn(tx)
	})
}
