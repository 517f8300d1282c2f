// Package store opens the database that the services keep their tables in: SQLite in the data folder, or PostgreSQL.
//
// Queries use $1 placeholders and SQL that both databases take, and both give the same guarantees: any string is kept
// and compared byte by byte, a read sees every write that has returned, and transactions run one at a time
// (see [DB.Lane]). A database that is down, full, damaged or locked by another program gives api.Unavailable.
//
// The package knows no table, and depends only on api.
package store

import (
	"context"
	"database/sql"
)

// Kind names a database system.
type Kind string

// The kinds of database.
const (
	SQLite     Kind = "SQLite"
	PostgreSQL Kind = "PostgreSQL"
)

// engine is what differs between the kinds of database.
type engine interface {
	Querier
	// exec runs one statement as a transaction of its own.
	exec(ctx context.Context, durably bool, query string, args []any) (int64, error)
	// begin starts a transaction, which does nothing until the lane's earlier ones have ended.
	begin(ctx context.Context, durably bool, lane string) (transaction, error)
	// migrator gives a connection for changing tables. No other is given out until it is released.
	migrator(ctx context.Context) (db *sql.DB, release func() error, err error)
	check(ctx context.Context) error
	close() error
}

// DB is a database. It is safe for concurrent use.
type DB struct {
	engine
	kind   Kind
	lane   string
	shared bool
	local  *DB
	folder string
	secret Secret
}

// Kind tells which database system this is, for the few queries whose plan depends on it.
func (db *DB) Kind() Kind { return db.kind }

// Shared reports whether other replicas write to the same tables.
func (db *DB) Shared() bool { return db.shared }

// Local gives the database in the data folder, for what is true on this host alone.
func (db *DB) Local() *DB { return db.local }

// Folder gives the path of the data folder.
func (db *DB) Folder() string { return db.local.folder }

// Secret gives what signing and sealing keys are derived from. It is kept outside the database,
// so that a copy of the database alone opens no login.
func (db *DB) Secret() Secret { return db.secret }

// Lane gives the same database with a named write lock of its own. On PostgreSQL, its transactions wait only for
// those of the same name, in any replica. It is for a service that shares its tables with no other.
// SQLite has one write lock, whatever the name.
func (db *DB) Lane(name string) *DB {
	lane := *db
	lane.lane = name
	return &lane
}

// Check fails while the database is down, full, damaged or locked by another program. It takes about a second at most.
func (db *DB) Check(ctx context.Context) error { return db.check(ctx) }

// Checkpoint copies SQLite's write-ahead log into the file, while writers go on. Long background work calls it
// between transactions. Otherwise the commit that fills the log would do it, and hold up every other writer.
func (db *DB) Checkpoint(ctx context.Context) {
	if file, ok := db.engine.(*sqlite); ok && !file.health.damaged.Load() {
		_, _ = file.readers.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`) // What it leaves, a later commit copies.
	}
}

// Close waits for running queries and closes the database.
func (db *DB) Close() error { return db.close() }
