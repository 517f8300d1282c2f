// Package store opens the database that the services keep their tables in.
// Queries use $1 placeholders and SQL that SQLite and PostgreSQL both take.
// It knows no table, and depends on nothing else of ours.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The driver needs no cgo.
)

const (
	fileName   = "saltgate.db"
	maxReaders = 8
)

// DB is the database. Reads run side by side and see every write that has returned; writes run one at a time.
type DB struct {
	reader, writer *pool
	lock           *os.File
}

// Open opens the database in dir, creating both if need be. It makes the folder owner-only,
// and refuses one that another saltgate is using.
func Open(dir string) (*DB, error) {
	lock, err := claimFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", dir, err)
	}
	path := filepath.Join(dir, fileName)
	writer, writerErr := openPool(path, 1, "journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "cache_size(-16000)")
	reader, readerErr := openPool(path, maxReaders, "query_only(ON)")
	if err := errors.Join(writerErr, readerErr); err != nil {
		return nil, errors.Join(fmt.Errorf("database %s: %w", path, err), lock.Close())
	}
	return &DB{reader: reader, writer: writer, lock: lock}, nil
}

func openPool(path string, size int, pragmas ...string) (*pool, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...), "_txlock": {"immediate"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{DB: db}, db.PingContext(context.Background())
}

// Migrate brings a service's tables up to date from the goose files in the "migrations" folder of files.
// It refuses tables that a newer saltgate wrote.
func (db *DB) Migrate(ctx context.Context, service string, files fs.FS) error {
	folder, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.writer.DB, folder, goose.WithTableName(service+"_version"))
	if err != nil {
		return fmt.Errorf("migrations of %s: %w", service, err)
	}
	have, know, err := provider.GetVersions(ctx)
	if err == nil && have > know {
		err = fmt.Errorf("a newer saltgate wrote them (format %d, and this one knows %d)", have, know)
	}
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return fmt.Errorf("tables of %s: %w", service, err)
	}
	return nil
}

// Close waits for running queries and closes the database.
func (db *DB) Close() error {
	return errors.Join(db.reader.Close(), db.writer.Close(), db.lock.Close())
}
