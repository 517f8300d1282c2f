package audit

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// busyWithin is the gap between commits below which the writer counts as busy, and lets others join a batch.
const busyWithin = 200 * time.Microsecond

// row is a record as the table has it.
type row struct {
	// id is 0 until a transaction has tried to store the row, and stored is set once one has.
	id, at int64
	stored bool

	action, outcome, code, user, via, address, subject, jid, tgt, tgtType, arg, minions string
}

// writer does group commit: the rows that arrive during one commit are stored together in the next.
// Ids are given inside the transaction, so they rise in the order of commits on all replicas, and a page that
// has been read never gains a row.
type writer struct {
	db *store.DB

	mu   sync.Mutex
	open *batch
	// closed is when the last batch stopped taking rows.
	closed time.Time

	// committing is held during a transaction, and guards lastID, which is 0 if the table must be asked.
	committing sync.Mutex
	lastID     int64
}

type batch struct {
	rows []*row
	done chan struct{}
	err  error
}

// save returns when the rows, or the new outcomes of those that are stored already, have been committed.
func (w *writer) save(ctx context.Context, rows ...*row) error {
	w.mu.Lock()
	b, first := w.open, w.open == nil
	if first {
		b = &batch{done: make(chan struct{})}
		w.open = b
	}
	b.rows = append(b.rows, rows...)
	busy := time.Since(w.closed) < busyWithin
	w.mu.Unlock()
	if !first {
		<-b.done
		return b.err
	}
	defer close(b.done)
	if busy {
		// A commit to SQLite never yields, so yield here to let other requests join the batch.
		// An idle writer skips it, as it would only cost the waking of a thread.
		runtime.Gosched()
	}
	w.committing.Lock()
	defer w.committing.Unlock()
	w.mu.Lock()
	w.open, w.closed = nil, time.Now()
	w.mu.Unlock()
	b.err = w.commit(context.WithoutCancel(ctx), b.rows)
	return b.err
}

func (w *writer) commit(ctx context.Context, rows []*row) error {
	err := w.db.Write(ctx, func(tx *store.Tx) error {
		for _, r := range rows {
			if err := w.write(ctx, tx, r); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || w.db.Shared() {
		w.lastID = 0
	}
	for _, r := range rows {
		r.stored = r.stored || err == nil
	}
	return err
}

func (w *writer) write(ctx context.Context, tx *store.Tx, r *row) (err error) {
	if r.stored {
		return tx.Queue(ctx, `UPDATE audit SET outcome = $2, code = $3, jid = $4, minions = $5 WHERE id = $1`,
			r.id, r.outcome, r.code, r.jid, r.minions)
	}
	if r.id != 0 { // A commit whose answer was lost may have happened.
		found, err := store.One(ctx, tx, store.Column[int], `SELECT COUNT(*) FROM audit WHERE id = $1 AND recorded_at = $2`,
			r.id, r.at)
		if err != nil || found > 0 {
			return err
		}
	}
	if w.lastID == 0 {
		w.lastID, err = store.One(ctx, tx, store.Column[int64], `SELECT COALESCE(MAX(id), 0) FROM audit`)
		if err != nil {
			return err
		}
	}
	w.lastID = max(w.lastID+1, r.at)
	r.id = w.lastID
	return tx.Queue(ctx, `INSERT INTO audit (id, recorded_at, action, outcome, code, username, via, address,
			subject, jid, tgt, tgt_type, arg, minions)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		r.id, r.at, r.action, r.outcome, r.code, r.user, r.via, r.address, r.subject, r.jid, r.tgt, r.tgtType,
		r.arg, r.minions)
}
