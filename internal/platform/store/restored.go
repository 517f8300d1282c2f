package store

import (
	"context"
)

const (
	// markCopy is run on a file that lacks the latest writes of the database that it was made from.
	markCopy = `PRAGMA user_version = 1`

	// PostgreSQL notes where its tables were made. Loading a dump makes them anew, under other oids.
	createOrigin = `CREATE TABLE IF NOT EXISTS store_origin (place TEXT NOT NULL)`
	here         = `(SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || 'store_origin'::regclass::oid`
)

// IfRestored calls fn if the database is a backup or a repaired file, or was loaded from a dump.
// Once fn has succeeded, the database no longer counts as restored.
func (db *DB) IfRestored(ctx context.Context, fn func(context.Context) error) error {
	restored, err := db.restored(ctx)
	if err != nil || !restored {
		return err
	}
	if err := fn(ctx); err != nil {
		return err
	}
	markSettled := `PRAGMA user_version = 0`
	if db.kind == PostgreSQL {
		markSettled = `UPDATE store_origin SET place = ` + here
	}
	_, err = db.Exec(ctx, markSettled)
	return err
}

func (db *DB) restored(ctx context.Context) (restored bool, err error) {
	if db.kind == SQLite {
		return One(ctx, db, Column[bool], `SELECT user_version <> 0 FROM pragma_user_version`)
	}
	err = db.Write(ctx, func(tx *Tx) error {
		if err := noteOrigin(ctx, tx, here); err != nil {
			return err
		}
		restored, err = One(ctx, tx, Column[bool], `SELECT place <> `+here+` FROM store_origin`)
		return err
	})
	return restored, err
}

// noteOrigin sets where PostgreSQL's tables were made, unless that is known.
func noteOrigin(ctx context.Context, tx *Tx, place string) error {
	if _, err := tx.Exec(ctx, createOrigin); err != nil {
		return err
	}
	return tx.Queue(ctx, `INSERT INTO store_origin SELECT `+place+` WHERE NOT EXISTS (SELECT 1 FROM store_origin)`)
}
