package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
)

// withConn runs one statement outside any transaction, on a connection of the pool.
//
// Such a statement never waits long for a lock on the server, where it would hold its connection: the session's
// lock_timeout ends it, with nothing done. It is then tried again until lockWait is over. The retries share a quarter
// of the pool, so however many calls are blocked on one table, those on other tables find a connection.
func (p *postgres) withConn(ctx context.Context, run func(*pgxpool.Conn) error) error {
	err := p.attempt(ctx, run)
	if !errors.Is(err, errLocked) {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for errors.Is(err, errLocked) {
		if sleep(waiting, lockRetry) != nil || p.retries.Acquire(waiting, 1) != nil {
			break
		}
		err = p.attempt(ctx, run)
		p.retries.Release(1)
	}
	if errors.Is(err, errLocked) && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (p *postgres) attempt(ctx context.Context, run func(*pgxpool.Conn) error) error {
	conn, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return run(conn)
}

// check fails if the server is down, or if a table is locked both now and a moment later.
// A single look would also catch the brief locks of autovacuum.
func (p *postgres) check(ctx context.Context) error {
	table, err := p.lockedTable(ctx)
	if err != nil || table == "" {
		return err
	}
	if err := sleep(ctx, checkWait); err != nil {
		return err
	}
	table, err = p.lockedTable(ctx)
	if err != nil || table == "" {
		return err
	}
	return fmt.Errorf("%w (table %s)", errLocked, table)
}

// lockedTable names a table on which a session holds or awaits a lock that blocks writes, or gives "".
func (p *postgres) lockedTable(ctx context.Context) (string, error) {
	const query = `SELECT COALESCE(MIN(c.relname::text), '') FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
		WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
		AND c.relkind = 'r' AND pg_has_role(c.relowner, 'USAGE')
		AND l.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')`
	limited, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	table, err := One(limited, p, Column[string], query)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return "", nil // The pool or the server is busy, which is no fault. The monitor notices a silent server.
	}
	return table, err
}
