package index

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// Change is the present state of a job, with those of its returns that have changed.
type Change struct {
	JID string
	// Started decides the Seq of a new job. A stored one keeps its Seq.
	Started         time.Time
	Shape           Shape
	Cached, Partial bool
	// Secret says that the job's results must not outlive the master's copy.
	Secret bool
	Body   []byte
	// Labels are added to those that the job has.
	Labels []Term
	// Returns replace the stored ones of their minions. One without a body keeps the stored body.
	Returns []Return
	// Removed are minions that turn out not to belong to the job. One that has answered stays.
	Removed []string
}

// Write applies the changes in one transaction. Applying one twice does no harm.
func (x *Index) Write(ctx context.Context, changes []Change) error {
	return x.write(ctx, func(tx *store.Tx) error {
		seqs, err := newSequencer(ctx, tx, x.known, changes)
		if err != nil {
			return err
		}
		w := writer{tx: tx, seqs: seqs, shapes: map[Shape]int64{}, counts: tally{}}
		for i := range changes {
			x.known.add(changes[i].JID)
			if err := w.apply(ctx, &changes[i]); err != nil {
				return err
			}
		}
		return w.counts.save(ctx, tx)
	})
}

// writer applies changes within one transaction.
type writer struct {
	tx     *store.Tx
	seqs   *sequencer
	shapes map[Shape]int64
	counts tally
}

func (w *writer) apply(ctx context.Context, c *Change) error {
	shape, err := w.shape(ctx, c.Shape)
	if err != nil {
		return err
	}
	seq, err := w.job(ctx, c, shape)
	if err != nil {
		return err
	}
	for _, term := range c.terms() {
		if err := w.term(ctx, seq, term, shape); err != nil {
			return err
		}
	}
	const remove = `DELETE FROM job_returns WHERE seq = $1 AND minion = $2 AND body IS NULL`
	for _, minion := range c.Removed {
		if err := w.tx.Queue(ctx, remove, seq, clip(minion)); err != nil {
			return err
		}
	}
	for _, r := range c.Returns {
		if err := w.answer(ctx, seq, r); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) shape(ctx context.Context, s Shape) (int64, error) {
	if id, ok := w.shapes[s]; ok {
		return id, nil
	}
	id := s.id()
	w.shapes[s] = id
	const insert = `INSERT INTO job_shapes (id, kind, fun, owner, principal, status, hidden)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`
	return id, w.tx.Queue(ctx, insert, id, string(s.Kind), s.Fun, s.User, s.Owner, string(s.Status), s.Hidden)
}

// job inserts or updates the job's row, and gives its Seq.
func (w *writer) job(ctx context.Context, c *Change, shape int64) (int64, error) {
	if old, stored := w.seqs.byJID[c.JID]; stored {
		w.seqs.record(entry{c.JID, old.seq, shape})
		return old.seq, w.update(ctx, c, old, shape)
	}
	seq, err := w.seqs.nextFree(ctx, seqAt(c.Started))
	if err != nil {
		return 0, err
	}
	w.seqs.record(entry{c.JID, seq, shape})
	w.counts.add(seq, shape, 1)
	const insert = `INSERT INTO jobs (seq, jid, shape, hidden, cached, partial, body, secret)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	return seq, w.tx.Queue(ctx, insert, seq, c.JID, shape, c.Shape.Hidden, c.Cached, c.Partial, c.Body, c.Secret)
}

func (w *writer) update(ctx context.Context, c *Change, old entry, shape int64) error {
	const update = `UPDATE jobs SET shape = $2, hidden = $3, cached = cached OR $4, partial = $5, body = $6,
		secret = $7, stripped = FALSE WHERE seq = $1`
	err := w.tx.Queue(ctx, update, old.seq, shape, c.Shape.Hidden, c.Cached, c.Partial, c.Body, c.Secret)
	if err != nil || old.shape == shape {
		return err
	}
	w.counts.add(old.seq, old.shape, -1)
	w.counts.add(old.seq, shape, 1)
	return w.tx.Queue(ctx, `UPDATE job_terms SET shape = $2 WHERE seq = $1`, old.seq, shape)
}

func (w *writer) term(ctx context.Context, seq int64, term Term, shape int64) error {
	return w.tx.Queue(ctx, `INSERT INTO job_terms VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, seq, int64(term), shape)
}

// answer stores a return. One without a body leaves a stored answer as it is, which another replica may have heard.
func (w *writer) answer(ctx context.Context, seq int64, r Return) error {
	const (
		insert = `INSERT INTO job_returns
			(seq, minion, status, predicted, truncated, body, size, result, outline, unconfirmed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
			ON CONFLICT (seq, minion) DO UPDATE SET predicted = job_returns.predicted OR excluded.predicted, `
		answered = insert + `status = excluded.status, truncated = excluded.truncated, unconfirmed = excluded.unconfirmed,
			body = excluded.body, size = excluded.size, result = excluded.result, outline = excluded.outline`
		expected = insert + `status = CASE WHEN job_returns.body IS NULL THEN excluded.status ELSE job_returns.status END,
			result = CASE WHEN job_returns.body IS NULL THEN excluded.result ELSE job_returns.result END`
	)
	statement := answered
	if r.Body == nil {
		statement = expected
	}
	body, size := r.storedBody()
	result, outline := r.storedDigest()
	return w.tx.Queue(ctx, statement,
		seq, clip(r.Minion), string(r.Status), r.Predicted, r.Truncated, body, size, result, outline, r.Unconfirmed)
}
