package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// maxStatements bounds the prepared statements, for queries that are put together from filters.
const maxStatements = 512

// statements runs queries on a pool or a connection of SQLite's, and prepares each once.
type statements struct {
	on interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	health *fileHealth
	kept   sync.Map
	count  atomic.Int32
}

// with calls use with the query's statement.
func (s *statements) with(ctx context.Context, query string, use func(*sql.Stmt) error) error {
	cached, _ := s.kept.Load(query)
	stmt, ok := cached.(*sql.Stmt)
	if ok {
		return s.health.explain(use(stmt))
	}
	stmt, err := s.on.PrepareContext(ctx, query)
	if err != nil {
		return s.health.explain(err)
	}
	if !s.keep(query, stmt) {
		defer stmt.Close()
	}
	return s.health.explain(use(stmt))
}

func (s *statements) keep(query string, stmt *sql.Stmt) bool {
	if s.count.Load() >= maxStatements {
		return false
	}
	_, taken := s.kept.LoadOrStore(query, stmt)
	if !taken {
		s.count.Add(1)
	}
	return !taken
}

func (s *statements) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	return s.with(ctx, query, func(stmt *sql.Stmt) (err error) {
		rows, err := stmt.QueryContext(ctx, args...)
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
	})
}

func (s *statements) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	// The driver starts a goroutine for each statement whose context can end.
	ctx = context.WithoutCancel(ctx)
	err = s.with(ctx, query, func(stmt *sql.Stmt) error {
		result, err := stmt.ExecContext(ctx, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

func (s *statements) close() {
	for _, kept := range s.kept.Range {
		if stmt, ok := kept.(*sql.Stmt); ok {
			_ = stmt.Close() // Closing the connection reports what is left.
		}
	}
}
