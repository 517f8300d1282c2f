package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// maxStatements bounds the prepared statements of a pool, for queries that are put together from filters.
const maxStatements = 512

// Querier runs a query: a *DB on committed data, a *Tx inside its transaction.
type Querier interface {
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Scanner is one row.
type Scanner interface {
	Scan(dest ...any) error
}

// pool prepares each query once.
type pool struct {
	*sql.DB
	statements sync.Map
	count      atomic.Int32
}

// prepared gives the query's statement, or nil if it has none.
func (p *pool) prepared(query string) *sql.Stmt {
	cached, _ := p.statements.Load(query)
	stmt, _ := cached.(*sql.Stmt)
	return stmt
}

// prepare keeps a statement for the query. A query that is wrong fails when it runs.
func (p *pool) prepare(ctx context.Context, query string) {
	if p.prepared(query) != nil || p.count.Load() >= maxStatements {
		return
	}
	stmt, err := p.PrepareContext(ctx, query)
	if err != nil {
		return
	}
	p.statements.Store(query, stmt)
	p.count.Add(1)
}

// Query reads committed data.
func (db *DB) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	db.reader.prepare(ctx, query)
	if stmt := db.reader.prepared(query); stmt != nil { //nolint:sqlclosecheck // It lives as long as the pool.
		return stmt.QueryContext(ctx, args...)
	}
	return db.reader.QueryContext(ctx, query, args...)
}

// Exec runs one writing statement as a transaction of its own, and gives the number of rows that it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// The driver starts a goroutine for each statement whose context can end.
	ctx = context.WithoutCancel(ctx)
	db.writer.prepare(ctx, query)
	if stmt := db.writer.prepared(query); stmt != nil { //nolint:sqlclosecheck // It lives as long as the pool.
		return rowsChanged(stmt.ExecContext(ctx, args...))
	}
	return rowsChanged(db.writer.ExecContext(ctx, query, args...))
}

func rowsChanged(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// ExecDurably is Exec for a record that must outlive a power cut, and not only a crash. It waits for the disk,
// which then has every earlier write as well.
func (db *DB) ExecDurably(ctx context.Context, query string, args ...any) (changed int64, err error) {
	conn, err := db.writer.Conn(ctx)
	if err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx)
	defer func() {
		_, restoreErr := conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`)
		err = errors.Join(err, restoreErr, conn.Close())
	}()
	if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = FULL`); err != nil {
		return 0, err
	}
	return rowsChanged(conn.ExecContext(ctx, query, args...))
}

// Write runs fn in a transaction, which is committed unless fn fails. Inside fn, write only through tx.
func (db *DB) Write(ctx context.Context, fn func(tx *Tx) error) error {
	inner, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	tx := &Tx{tx: inner, pool: db.writer, statements: map[string]*sql.Stmt{}}
	defer inner.Rollback() //nolint:errcheck // After a commit there is nothing to undo.
	if err := fn(tx); err != nil {
		return err
	}
	if err := inner.Commit(); err != nil {
		return err
	}
	// The transaction held the only connection, so its queries can be prepared for the pool only now.
	for query := range tx.statements {
		db.writer.prepare(ctx, query)
	}
	return nil
}

// Tx is a writing transaction.
type Tx struct {
	tx         *sql.Tx
	pool       *pool
	statements map[string]*sql.Stmt
}

// statement gives the query's statement in this transaction, which closes it.
func (tx *Tx) statement(ctx context.Context, query string) (stmt *sql.Stmt, err error) {
	if stmt = tx.statements[query]; stmt != nil {
		return stmt, nil
	}
	if stmt = tx.pool.prepared(query); stmt != nil {
		stmt = tx.tx.StmtContext(ctx, stmt)
	} else if stmt, err = tx.tx.PrepareContext(ctx, query); err != nil {
		return nil, err
	}
	tx.statements[query] = stmt
	return stmt, nil
}

// Exec runs a statement, and gives the number of rows that it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	stmt, err := tx.statement(ctx, query) //nolint:sqlclosecheck // The transaction closes it.
	if err != nil {
		return 0, err
	}
	// The driver starts a goroutine for each statement whose context can end. The transaction watches ctx already.
	return rowsChanged(stmt.ExecContext(context.WithoutCancel(ctx), args...))
}

// Query reads inside the transaction.
func (tx *Tx) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, err := tx.statement(ctx, query) //nolint:sqlclosecheck // The transaction closes it.
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(context.WithoutCancel(ctx), args...)
}

// Each calls fn for every row of a query.
func Each(ctx context.Context, q Querier, fn func(Scanner) error, query string, args ...any) (err error) {
	rows, err := q.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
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
func One[T any](ctx context.Context, q Querier, scan func(Scanner) (T, error), query string, args ...any) (item T, err error) {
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
