package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/pressly/goose/v3"
)

// versionSuffix ends the name of the table that lists a service's migrations.
const versionSuffix = "_version"

// Migrate brings a service's tables up to date from the numbered files in the "migrations" folder of files.
// It refuses tables that a newer saltgate wrote. Replicas that start together take turns.
//
// The files are written for SQLite. A line that starts with "-- postgres:" holds SQL for PostgreSQL alone.
func (db *DB) Migrate(ctx context.Context, service string, files fs.FS) error {
	steps, err := db.steps(files)
	if err == nil {
		err = db.migrate(ctx, service, steps)
	}
	if file, ok := db.engine.(*sqlite); ok {
		err = file.health.explain(err)
	}
	if err != nil {
		return fmt.Errorf("tables of %s: %w", service, err)
	}
	return nil
}

func (db *DB) migrate(ctx context.Context, service string, steps []*goose.Migration) (err error) {
	conn, release, err := db.migrator(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	dialect := goose.DialectSQLite3
	if db.kind == PostgreSQL {
		dialect = goose.DialectPostgres
	}
	provider, err := goose.NewProvider(dialect, conn, nil,
		goose.WithTableName(service+versionSuffix), goose.WithGoMigrations(steps...))
	if err != nil {
		return err
	}
	have, know, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if have > know {
		return newer(have, know)
	}
	_, err = provider.Up(ctx)
	return err
}

func newer(have, know int64) error {
	return fmt.Errorf("a newer saltgate wrote them (format %d, and this one knows %d); "+
		"run that version, or restore a backup from before it", have, know)
}

func (db *DB) steps(files fs.FS) ([]*goose.Migration, error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var steps []*goose.Migration
	for _, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		if db.kind == PostgreSQL {
			text = sqliteWords.ReplaceAllFunc(text, func(word []byte) []byte { return []byte(inPostgres[string(word)]) })
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, string(text))
			return err
		}
		steps = append(steps, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return steps, nil
}

var (
	sqliteWords = regexp.MustCompile(`\b(TEXT|INTEGER|WITHOUT ROWID)\b|-- postgres:`)
	// inPostgres gives columns the order and the range that they have in SQLite. The other words are left out.
	inPostgres = map[string]string{"TEXT": `TEXT COLLATE "C"`, "INTEGER": "BIGINT"}
)
