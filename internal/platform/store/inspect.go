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
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sys/unix"
)

// Inspection is what a database shows without being changed.
type Inspection struct {
	// Name says what and where it is, without a password.
	Name string
	// Formats has each service's newest migration. It is empty if saltgate has never run there.
	Formats map[string]int64
	// Clock is a server's time, read just after Asked. It is zero for SQLite.
	Clock, Asked time.Time
}

// InspectFolder gives the free bytes of the data folder, or why Open would refuse it. It makes and locks nothing.
func InspectFolder(o Options) (free uint64, err error) {
	dir := filepath.Clean(o.Dir)
	info, err := os.Stat(dir)
	if err == nil && info.Mode()&os.ModeSticky != 0 {
		return 0, errSharedFolder
	}
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		_, err = os.Stat(dir)
	}
	if err := unix.Access(dir+"/.", unix.W_OK|unix.X_OK); err != nil {
		return 0, err
	}
	if o.Secret == nil {
		if _, err := keptSecret(o.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	var disk unix.Statfs_t
	err = unix.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err
}

// Inspect reads the database that the options name, which a gateway may be using. A failure of a server is an ErrServer.
func Inspect(ctx context.Context, o Options) (Inspection, error) {
	if o.URL == "" {
		return inspectFile(ctx, filepath.Join(o.Dir, fileName))
	}
	found, err := inspectServer(ctx, o)
	if err != nil {
		return found, fmt.Errorf("%w: %w", ErrServer, err)
	}
	return found, nil
}

func inspectFile(ctx context.Context, path string) (found Inspection, err error) {
	found.Name = "SQLite in " + filepath.Dir(path)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return found, nil
	}
	query := "mode=ro"
	if _, err := os.Stat(path + "-wal"); err != nil {
		query += "&immutable=1" // Even a reader would else make the log's files.
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: query}).String())
	if err != nil {
		return found, err
	}
	defer db.Close()
	found.Formats, err = formats(ctx, db, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	return found, err
}

func inspectServer(ctx context.Context, o Options) (found Inspection, err error) {
	config, err := parseURL(o.URL)
	if err != nil {
		return found, err
	}
	db := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		schema, err := suitable(ctx, conn)
		if err != nil || !o.Shared {
			return err
		}
		proof, err := o.Secret.proof()
		if err != nil {
			return err
		}
		return sameSecret(ctx, conn, lockSpace(schema), proof)
	}))
	defer db.Close()
	if err := db.PingContext(ctx); err != nil {
		return found, err
	}
	var standby, mayCreate bool
	found.Asked = time.Now()
	err = db.QueryRowContext(ctx, `SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)
		|| ', database ' || current_database() || ',',
		clock_timestamp(), current_setting('transaction_read_only')::boolean,
		has_schema_privilege(current_schema(), 'CREATE')`).
		Scan(&found.Name, &found.Clock, &standby, &mayCreate)
	switch {
	case err != nil:
		return found, err
	case standby:
		return found, errors.New("the database is read-only, as a standby is")
	case !mayCreate:
		return found, errors.New("the user may not create tables in the schema")
	}
	found.Formats, err = formats(ctx, db, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	return found, err
}

func formats(ctx context.Context, db *sql.DB, listTables string) (map[string]int64, error) {
	rows, err := db.QueryContext(ctx, listTables)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := map[string]int64{}
	for rows.Next() {
		var table string
		var format int64
		if err := rows.Scan(&table); err != nil {
			return nil, err
		}
		if service, ok := strings.CutSuffix(table, versionSuffix); ok {
			newest := `SELECT COALESCE(MAX(version_id), 0) FROM ` + pgx.Identifier{table}.Sanitize()
			if err := db.QueryRowContext(ctx, newest).Scan(&format); err != nil {
				return nil, err
			}
			found[service] = format
		}
	}
	return found, rows.Err()
}
