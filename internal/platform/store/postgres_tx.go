package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A transaction's queued statements are sent when there are this many, or this many bytes of them.
const maxQueued, maxQueuedBytes = 2000, 2 << 20

// postgresTx sends statements together, and only when it needs an answer. Its first takes the lane's lock,
// and each later one sees all that was committed until then.
type postgresTx struct {
	conn    *pgxpool.Conn
	turn    turn
	batch   *pgx.Batch
	bytes   int
	failure error
}

func (p *postgres) begin(ctx context.Context, _ bool, lane string) (transaction, error) {
	found, _ := p.lanes.LoadOrStore(lane, newTurn())
	tx := &postgresTx{batch: &pgx.Batch{}}
	tx.turn, _ = found.(turn)
	err := tx.turn.take(ctx)
	if err != nil {
		return nil, err
	}
	tx.conn, err = p.acquire(ctx)
	if err != nil {
		tx.turn.give()
		return nil, err
	}
	tx.batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	tx.batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, p.presence.space, lockKey("lane "+lane))
	return tx, nil
}

func (tx *postgresTx) flush(ctx context.Context) error {
	if tx.failure == nil {
		tx.failure = explain(ctx, tx.conn, tx.conn.SendBatch(ctx, tx.batch).Close())
	}
	tx.batch, tx.bytes = &pgx.Batch{}, 0
	return tx.failure
}

func (tx *postgresTx) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	tx.batch.Queue(query, escapeAll(args)...).Query(func(rows pgx.Rows) error { return eachRow(rows, fn) })
	return tx.flush(ctx)
}

func (tx *postgresTx) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	tx.batch.Queue(query, escapeAll(args)...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err = tx.flush(ctx)
	return changed, err
}

func (tx *postgresTx) queue(ctx context.Context, query string, args []any) error {
	tx.batch.Queue(query, escapeAll(args)...)
	for _, arg := range args {
		if blob, ok := arg.([]byte); ok {
			tx.bytes += len(blob)
		}
	}
	if tx.batch.Len() < maxQueued && tx.bytes < maxQueuedBytes {
		return tx.failure
	}
	return tx.flush(ctx)
}

func (tx *postgresTx) commit(ctx context.Context) error {
	tx.batch.Queue(`COMMIT`)
	return tx.flush(context.WithoutCancel(ctx))
}

func (tx *postgresTx) end() {
	const idle = 'I'
	if conn := tx.conn.Conn(); !conn.IsClosed() && conn.PgConn().TxStatus() != idle {
		_, _ = conn.Exec(context.Background(), `ROLLBACK`) // The pool closes a connection that is left in a transaction.
	}
	tx.conn.Release()
	tx.turn.give()
}
