package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	fileName   = "saltgate.db"
	maxReaders = 8
	// idleReader is how long an unused connection keeps its cache and its statements.
	idleReader = time.Minute
)

// sqlite is the database in the data folder. Reads run side by side, and all writes take turns on one connection.
type sqlite struct {
	path    string
	lock    *os.File
	readers *sql.DB
	writers *sql.DB
	conn    *sql.Conn
	// read and write prepare each query once.
	read, write statements
	turn        turn
	health      *fileHealth
	// durable says that conn waits for the disk at each commit. It belongs to whoever has the turn.
	durable bool
}

// The page caches are small, in KiB. They lie outside Go's heap, where each page takes twice its size and little is ever
// given back, and the system caches the file anyway. A reader's is also emptied by every write.
var (
	readerPragmas = []string{"query_only(ON)", "cache_size(-256)"}
	writerPragmas = []string{
		"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "cache_size(-1000)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)",
	}
)

func openSQLite(dir string, log *slog.Logger) (_ *sqlite, err error) {
	s := &sqlite{path: filepath.Join(dir, fileName), turn: newTurn(), health: &fileHealth{log: log}}
	s.lock, err = claimFolder(dir)
	if err != nil {
		return nil, err
	}
	s.writers = openFile(s.path, 1, writerPragmas...)
	s.readers = openFile(s.path, maxReaders, readerPragmas...)
	s.readers.SetConnMaxIdleTime(idleReader)
	s.conn, err = s.writers.Conn(context.Background())
	if err == nil {
		// After its first read the connection keeps the log in place while others come and go.
		_, err = s.conn.ExecContext(context.Background(), `SELECT COUNT(*) FROM sqlite_schema`)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", fileName, s.health.explain(err)), s.close())
	}
	s.read, s.write = statements{on: s.readers, health: s.health}, statements{on: s.conn, health: s.health}
	return s, nil
}

// openFile gives a pool of connections, of which it has made none yet.
func openFile(path string, size int, pragmas ...string) *sql.DB {
	query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...), "_txlock": {"immediate"}}
	address := url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: query.Encode()}
	db, _ := sql.Open("sqlite", address.String()) // It fails only for a driver that is not linked in.
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

func (s *sqlite) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	return s.read.each(ctx, fn, query, args)
}

// takeTurn gives the writing connection to the caller, with commits that wait for the disk or do not.
// A damaged file is not written to, as that would spread the damage.
func (s *sqlite) takeTurn(ctx context.Context, durably bool) error {
	if s.health.damaged.Load() {
		return errDamaged
	}
	if err := s.turn.take(ctx); err != nil || s.durable == durably {
		return err
	}
	// SQLite applies this pragma when it is prepared, so it has no lasting statement.
	pragma := `PRAGMA synchronous = ` + map[bool]string{true: "FULL", false: "NORMAL"}[durably]
	if _, err := s.conn.ExecContext(context.WithoutCancel(ctx), pragma); err != nil {
		s.turn.give()
		return s.health.explain(err)
	}
	s.durable = durably
	return nil
}

func (s *sqlite) exec(ctx context.Context, durably bool, query string, args []any) (changed int64, err error) {
	if err := s.takeTurn(ctx, durably); err != nil {
		return 0, err
	}
	defer s.turn.give()
	return s.write.exec(ctx, query, args)
}

func (s *sqlite) begin(ctx context.Context, durably bool, _ string) (transaction, error) {
	if err := s.takeTurn(ctx, durably); err != nil {
		return nil, err
	}
	if _, err := s.write.exec(ctx, `BEGIN IMMEDIATE`, nil); err != nil {
		s.turn.give()
		return nil, err
	}
	return &sqliteTx{db: s}, nil
}

func (s *sqlite) migrator(ctx context.Context) (*sql.DB, func() error, error) {
	if err := s.takeTurn(ctx, false); err != nil {
		return nil, nil, err
	}
	db := openFile(s.path, 1, writerPragmas...)
	return db, func() error {
		defer s.turn.give()
		return db.Close()
	}, nil
}

func (s *sqlite) close() (err error) {
	s.turn <- struct{}{}
	defer s.turn.give()
	if s.conn != nil {
		s.write.close()
		err = s.conn.Close()
	}
	return errors.Join(err, s.readers.Close(), s.writers.Close(), s.lock.Close())
}

// sqliteTx is a transaction on the writing connection, whose turn it holds.
type sqliteTx struct {
	db *sqlite
	// failure ends the transaction. After some errors SQLite has rolled back, and would commit each further statement alone.
	failure   error
	committed bool
}

func (tx *sqliteTx) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	if tx.failure == nil {
		tx.failure = tx.db.write.each(context.WithoutCancel(ctx), fn, query, args)
	}
	return tx.failure
}

func (tx *sqliteTx) exec(ctx context.Context, query string, args []any) (changed int64, _ error) {
	if tx.failure == nil {
		changed, tx.failure = tx.db.write.exec(ctx, query, args)
	}
	return changed, tx.failure
}

func (tx *sqliteTx) queue(ctx context.Context, query string, args []any) error {
	_, err := tx.exec(ctx, query, args)
	return err
}

func (tx *sqliteTx) flush(context.Context) error { return tx.failure }

func (tx *sqliteTx) commit(ctx context.Context) error {
	_, err := tx.exec(ctx, `COMMIT`, nil)
	tx.committed = err == nil
	return err
}

func (tx *sqliteTx) end() {
	if !tx.committed {
		_, _ = tx.db.write.exec(context.Background(), `ROLLBACK`, nil) // It fails if SQLite has rolled back already.
	}
	tx.db.turn.give()
}
