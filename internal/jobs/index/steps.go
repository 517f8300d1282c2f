package index

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// transactionTime is how long a transaction of background work goes on taking steps. Other writers wait for it.
	transactionTime = 10 * time.Millisecond
	// stepRows bounds the rows that one step changes.
	stepRows = 64
)

// inSteps calls step until it reports that the work is done. It commits every transactionTime, and the writers that
// are waiting then go first. So a step must leave the tables in a state that readers may see, and a crash may keep.
func (x *Index) inSteps(ctx context.Context, step func(*store.Tx) (done bool, err error)) error {
	for done := false; !done; {
		err := x.write(ctx, func(tx *store.Tx) (err error) {
			deadline := time.Now().Add(transactionTime)
			for {
				done, err = step(tx)
				if err != nil || done || time.Now().After(deadline) {
					return err
				}
			}
		})
		if err != nil {
			return err
		}
		if !done {
			x.db.Checkpoint(ctx)
		}
	}
	return nil
}

// execForEach runs a statement once for each list of arguments, in short transactions.
func (x *Index) execForEach(ctx context.Context, statement string, rows [][]any) error {
	return x.inSteps(ctx, func(tx *store.Tx) (bool, error) {
		step := rows[:min(len(rows), stepRows)]
		rows = rows[len(step):]
		for _, args := range step {
			if err := tx.Queue(ctx, statement, args...); err != nil {
				return false, err
			}
		}
		return len(rows) == 0, tx.Flush(ctx)
	})
}
