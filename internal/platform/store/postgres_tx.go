package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
)

// A transaction's queued statements are sent when there are this many, or this many bytes of them.
const maxQueued, maxQueuedBytes = 2000, 2 << 20

// lane is the queue of this process's transactions that have one name. Only the first of them takes up a connection.
type lane struct {
	writer *semaphore.Weighted
	locked lockTimer
}

// postgresTx sends statements together, and only when it needs an answer. Its first statements take the lane's lock
// on the server, and each later one sees all that was committed until then.
type postgresTx struct {
	conn    *pgxpool.Conn
	lane    *lane
	batch   *pgx.Batch
	bytes   int
	failure error
	// sent says that the first batch has gone to the server.
	sent bool
}

// openingStatements is the number of statements that begin queues.
const openingStatements = 4

func (p *postgres) begin(ctx context.Context, _ bool, name string) (transaction, error) {
	found, _ := p.lanes.LoadOrStore(name, &lane{writer: semaphore.NewWeighted(1)})
	tx := &postgresTx{batch: &pgx.Batch{}}
	tx.lane, _ = found.(*lane)
	err := tx.lane.writer.Acquire(ctx, 1)
	if err != nil {
		return nil, err
	}
	tx.conn, err = p.acquire(ctx)
	if err != nil {
		tx.lane.writer.Release(1)
		return nil, err
	}
	tx.batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	// Only a replica can hold the lane. This outlasts one that has frozen, whose transaction the server ends after 20 s.
	tx.batch.Queue(`SET LOCAL lock_timeout = '30s'`)
	tx.batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, p.monitor.space, lockKey("lane "+name))
	// Other locks get what is left of lockWait. The wait for the lane is taken off, down to 250 ms, as the replica that
	// held it may have been blocked by the same lock. The least is 1 ms, since 0 would turn the timeout off.
	tx.batch.Queue(`SELECT set_config('lock_timeout',
		LEAST($1::int, GREATEST(250, $1::int - 1000 * EXTRACT(EPOCH FROM clock_timestamp() - now())))::int::text, true)`,
		max(tx.lane.locked.remaining().Milliseconds(), 1))
	return tx, nil
}

func (tx *postgresTx) flush(ctx context.Context) error {
	batch := tx.batch
	tx.batch = &pgx.Batch{}
	tx.bytes = 0
	if tx.failure != nil {
		return tx.failure
	}
	began := time.Now()
	tx.failure = tx.send(ctx, batch)
	if errors.Is(tx.failure, errLocked) && !tx.sent && !tx.open() {
		tx.failure = tx.sendAgain(ctx, batch)
	}
	tx.sent = true
	// A caller that gave up after a long wait was probably blocked too, and those behind it must not start afresh.
	gaveUp := ctx.Err() != nil && time.Since(began) > checkWait
	if errors.Is(tx.failure, errLocked) || gaveUp {
		tx.lane.locked.blocked(began)
	}
	return tx.failure
}

func (tx *postgresTx) send(ctx context.Context, batch *pgx.Batch) error {
	return explain(ctx, tx.conn, tx.conn.SendBatch(ctx, batch).Close())
}

// sendAgain repeats a first batch of which nothing has run. pgx prepares a batch's new statements before it runs any,
// so they met a lock under the session's short timeout. With the transaction opened first, they wait as long as it may.
func (tx *postgresTx) sendAgain(ctx context.Context, first *pgx.Batch) error {
	queries := first.QueuedQueries
	for _, part := range [][]*pgx.QueuedQuery{queries[:openingStatements], queries[openingStatements:]} {
		batch := &pgx.Batch{}
		for _, query := range part {
			batch.Queue(query.SQL, query.Arguments...).Fn = query.Fn
		}
		if err := tx.send(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// open reports whether the server has begun the transaction, and not ended it.
func (tx *postgresTx) open() bool {
	const idle = 'I'
	conn := tx.conn.Conn()
	return !conn.IsClosed() && conn.PgConn().TxStatus() != idle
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

// commit does not end with its context, as the caller would not know whether the transaction had been committed.
func (tx *postgresTx) commit(ctx context.Context) error {
	tx.batch.Queue(`COMMIT`)
	return tx.flush(context.WithoutCancel(ctx))
}

func (tx *postgresTx) end() {
	if tx.open() {
		// If this fails, the pool closes the connection, as it does any that is left in a transaction.
		_, _ = tx.conn.Exec(context.Background(), `ROLLBACK`)
	}
	tx.conn.Release()
	tx.lane.writer.Release(1)
}
