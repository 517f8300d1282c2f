package tracker

import (
	"context"

	"github.com/saltgate/saltgate/internal/jobs/index"
)

// Remove takes jobs out of the index, except those that are in use, and gives their number.
func (t *Tracker) Remove(ctx context.Context, rows []index.Row) (int, error) {
	if err := t.sync(ctx); err != nil {
		return 0, err
	}
	var seqs []int64
	err := t.do(ctx, func() {
		// A job that was loaded during its removal would be written back without its returns.
		t.loader.removals++
		for _, row := range rows {
			if !t.inUse(row.JID) {
				seqs = append(seqs, row.Seq)
			}
		}
	})
	if err != nil {
		return 0, err
	}
	defer t.doUnlessStopped(func() {
		t.loader.removals--
		t.journal.reset()
	})
	return len(seqs), t.index.Delete(ctx, seqs)
}
