package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// MovedSuffix ends the name of a database file whose tables have been moved.
const MovedSuffix = ".moved"

// noSecret is for work that seals nothing, so that it makes no key in the data folder.
var noSecret = make(Secret, secretBytes)

// Move copies the tables of a data folder, but for the local ones, to an empty PostgreSQL database: all, or nothing.
// migrate must bring a database's tables up to date. The folder's file is then renamed, since a saltgate that
// was started on it by mistake would accept tokens that have been revoked since.
func Move(ctx context.Context, dir, url string, migrate func(context.Context, *DB) error, local ...string) ([]Count, error) {
	path, err := existingFile(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path + MovedSuffix); err == nil {
		return nil, fmt.Errorf("this folder's tables have been moved before; "+
			"to move them as they were then, rename %s back to %s", path+MovedSuffix, path)
	}
	db, err := Open(ctx, Options{Dir: dir, URL: url, Secret: noSecret})
	if err != nil {
		return nil, err
	}
	var counts []Count
	err = migrate(ctx, db.local)
	if err == nil {
		err = migrate(ctx, db)
	}
	if err == nil {
		counts, err = db.fill(ctx, local)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return counts, os.Rename(path, path+MovedSuffix)
}

func (db *DB) fill(ctx context.Context, local []string) (counts []Count, err error) {
	all, err := tables(ctx, db.local)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(t table) bool { return slices.Contains(local, t.name) })
	err = db.Write(ctx, func(tx *Tx) error {
		for _, t := range all {
			rows, err := copyTable(ctx, db.local, tx, t)
			if err != nil {
				return fmt.Errorf("nothing was moved: table %s: %w", t.name, err)
			}
			counts = append(counts, Count{Table: t.name, Rows: rows})
		}
		// A backup that is moved before it is served stays a backup.
		if restored, err := db.local.restored(ctx); err != nil || !restored {
			return err
		}
		return noteOrigin(ctx, tx, `'a backup'`)
	})
	return counts, err
}

func copyTable(ctx context.Context, from *DB, to *Tx, t table) (rows int, err error) {
	count := `SELECT COUNT(*) FROM ` + t.name
	held, err := One(ctx, to, Column[int], count)
	if err != nil {
		return 0, err
	}
	if held > 0 {
		return 0, errors.New("it has rows in PostgreSQL already; name a database that no saltgate has used")
	}
	insert := `INSERT ` + t.insert()
	err = Each(ctx, from, func(row Scanner) error {
		values, err := t.scan(row)
		rows++
		if err != nil {
			return err
		}
		return to.Queue(ctx, insert, values...)
	}, `SELECT `+t.names()+` FROM `+t.name)
	if err == nil {
		_, err = to.Exec(ctx, `ANALYZE `+t.name)
	}
	return rows, err
}
