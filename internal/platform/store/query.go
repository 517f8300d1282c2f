package store

import (
	"context"
	"database/sql"
)

// Querier runs a query: a *DB on committed data, a *Tx inside its transaction.
type Querier interface {
	each(ctx context.Context, fn func(Scanner) error, query string, args []any) error
}

// Scanner is one row.
type Scanner interface {
	Scan(dest ...any) error
}

// Exec runs one writing statement as a transaction of its own, and gives the number of rows that it changed.
// It need not wait for a lane.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	return db.exec(ctx, false, query, args)
}

// ExecDurably is Exec for a record that must outlive a power cut, and not only a crash. It waits for the disk,
// which then has every earlier write as well.
func (db *DB) ExecDurably(ctx context.Context, query string, args ...any) (changed int64, err error) {
	return db.exec(ctx, true, query, args)
}

// Write runs fn in a transaction, which is committed unless fn fails. Inside fn, write only through tx.
// No other transaction of the lane runs meanwhile, in any replica, so what fn has read stays true.
func (db *DB) Write(ctx context.Context, fn func(tx *Tx) error) error {
	return db.write(ctx, false, fn)
}

// WriteDurably is to Write what ExecDurably is to Exec.
func (db *DB) WriteDurably(ctx context.Context, fn func(tx *Tx) error) error {
	return db.write(ctx, true, fn)
}

func (db *DB) write(ctx context.Context, durably bool, fn func(tx *Tx) error) error {
	inner, err := db.begin(ctx, durably, db.lane)
	if err != nil {
		return err
	}
	defer inner.end()
	if err := fn(&Tx{inner}); err != nil {
		return err
	}
	return inner.commit(ctx)
}

type transaction interface {
	Querier
	exec(ctx context.Context, query string, args []any) (int64, error)
	queue(ctx context.Context, query string, args []any) error
	flush(ctx context.Context) error
	commit(ctx context.Context) error
	// end undoes what has not been committed, and lets the next transaction start.
	end()
}

// Tx is a writing transaction.
type Tx struct{ transaction }

// Exec runs a statement, and gives the number of rows that it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return tx.exec(ctx, query, args)
}

// Queue is Exec without a round trip to the server. The statement runs before any later one,
// and its error may come from a later call.
func (tx *Tx) Queue(ctx context.Context, query string, args ...any) error {
	return tx.queue(ctx, query, args)
}

// Flush runs the statements that Queue has kept back.
func (tx *Tx) Flush(ctx context.Context) error { return tx.flush(ctx) }

// Each calls fn for every row of a query. In a transaction, fn must not use it.
func Each(ctx context.Context, q Querier, fn func(Scanner) error, query string, args ...any) error {
	return q.each(ctx, fn, query, args)
}

// All gives what scan makes of every row of a query. With no rows it is empty, not nil.
func All[T any](ctx context.Context, q Querier, scan func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	items := []T{}
	err := Each(ctx, q, func(row Scanner) error {
		item, err := scan(row)
		items = append(items, item)
		return err
	}, query, args...)
	return items, err
}

// One gives what scan makes of a query's only row, or sql.ErrNoRows.
// It is for quick queries: on SQLite, one that has begun does not end with its context.
func One[T any](
	ctx context.Context, q Querier, scan func(Scanner) (T, error), query string, args ...any,
) (item T, err error) {
	if db, ok := q.(*DB); ok && db.kind == SQLite && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx) // Watching it takes two goroutines, which cost more than finding a row.
	}
	items, err := All(ctx, q, scan, query, args...)
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, sql.ErrNoRows
	}
	return items[0], nil
}

// Column scans a row of one column, for All and One.
func Column[T any](row Scanner) (v T, err error) {
	err = row.Scan(&v)
	return v, err
}
