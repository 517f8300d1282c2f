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

	"golang.org/x/sync/semaphore"
)

const (
	fileName   = "saltgate.db"
	maxReaders = 8
	// idleReader is how long an unused connection keeps its cache and its statements.
	idleReader = time.Minute
)

// sqlite is the database in the data folder. Reads run side by side, and writes run one at a time on one connection.
type sqlite struct {
	path    string
	lock    *os.File
	readers *sql.DB
	writers *sql.DB
	conn    *sql.Conn
	// read and write prepare each query once.
	read, write statements
	// writer is held by whoever uses conn. Callers get it in the order in which they asked.
	writer *semaphore.Weighted
	locked lockTimer
	health *fileHealth
	// durable says that conn waits for the disk at each commit. It belongs to whoever holds writer.
	durable bool
}

// A negative cache_size is in KiB. The page caches are small because the system caches the file anyway, and because they
// lie outside Go's heap, where each page takes twice its size and is rarely given back. Every write also empties a reader's.
var (
	readerPragmas = []string{"query_only(ON)", "cache_size(-256)"}
	writerPragmas = []string{
		"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "cache_size(-1000)",
		"wal_autocheckpoint(4000)", "journal_size_limit(67108864)",
	}
)

func openSQLite(dir string, log *slog.Logger) (_ *sqlite, err error) {
	s := &sqlite{path: filepath.Join(dir, fileName), writer: semaphore.NewWeighted(1), health: &fileHealth{log: log}}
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
		// From then on execWhenUnlocked waits for locks, as SQLite's own waiting cannot be cancelled.
		_, err = s.conn.ExecContext(context.Background(), `SELECT COUNT(*) FROM sqlite_schema; PRAGMA busy_timeout = 0`)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", fileName, s.health.explain(err)), s.close())
	}
	s.read = statements{on: s.readers, health: s.health}
	s.write = statements{on: s.conn, health: s.health}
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

// acquire gives the writing connection to the caller, with commits that wait for the disk or do not.
// A damaged file is not written to, as that would spread the damage.
func (s *sqlite) acquire(ctx context.Context, durably bool) error {
	if s.health.damaged.Load() {
		return errDamaged
	}
	if err := s.writer.Acquire(ctx, 1); err != nil {
		return err
	}
	if s.durable == durably {
		return nil
	}
	// SQLite applies this pragma when it is prepared, so it cannot be kept as a prepared statement.
	pragma := `PRAGMA synchronous = NORMAL`
	if durably {
		pragma = `PRAGMA synchronous = FULL`
	}
	if _, err := s.conn.ExecContext(context.WithoutCancel(ctx), pragma); err != nil {
		s.writer.Release(1)
		return s.health.explain(err)
	}
	s.durable = durably
	return nil
}

func (s *sqlite) exec(ctx context.Context, durably bool, query string, args []any) (changed int64, err error) {
	if err := s.acquire(ctx, durably); err != nil {
		return 0, err
	}
	defer s.writer.Release(1)
	return s.execWhenUnlocked(ctx, query, args)
}

// execWhenUnlocked runs a statement that takes the file's write lock, and tries again while another program holds that.
// A statement that met the lock has done nothing. The caller must have acquired the connection.
func (s *sqlite) execWhenUnlocked(ctx context.Context, query string, args []any) (changed int64, err error) {
	for {
		changed, err = s.write.exec(ctx, query, args)
		if !errors.Is(err, errLocked) {
			s.locked.reset()
			return changed, err
		}
		s.locked.blocked(time.Now())
		if s.locked.remaining() <= 0 {
			return 0, err
		}
		if err := sleep(ctx, lockRetry); err != nil {
			return 0, err
		}
	}
}

func (s *sqlite) begin(ctx context.Context, durably bool, _ string) (transaction, error) {
	if err := s.acquire(ctx, durably); err != nil {
		return nil, err
	}
	if _, err := s.execWhenUnlocked(ctx, `BEGIN IMMEDIATE`, nil); err != nil {
		s.writer.Release(1)
		return nil, err
	}
	return &sqliteTx{db: s}, nil
}

func (s *sqlite) migrator(ctx context.Context) (*sql.DB, func() error, error) {
	if err := s.acquire(ctx, false); err != nil {
		return nil, nil, err
	}
	db := openFile(s.path, 1, writerPragmas...)
	return db, func() error {
		defer s.writer.Release(1)
		return db.Close()
	}, nil
}

func (s *sqlite) close() (err error) {
	_ = s.writer.Acquire(context.Background(), 1) // It fails only when its context ends.
	defer s.writer.Release(1)
	if s.conn != nil {
		s.write.close()
		err = s.conn.Close()
	}
	return errors.Join(err, s.readers.Close(), s.writers.Close(), s.lock.Close())
}

// sqliteTx is a transaction on the writing connection, which it has acquired.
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
	tx.db.writer.Release(1)
}
