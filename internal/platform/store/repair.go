package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// Repaired says what became of a damaged file.
type Repaired struct {
	Counts []Count
	// Damaged is the path that the old file has now.
	Damaged string
}

// ErrNotDamaged is Repair's answer for a file that is whole, which it leaves as it is.
var ErrNotDamaged = errors.New("the database is not damaged")

// Repair replaces a data folder's damaged database by a new one with all the rows that can be read.
// migrate must make the tables, and settle makes their rows agree with each other afterwards.
func Repair(ctx context.Context, dir string, migrate, settle func(context.Context, *DB) error) (r Repaired, err error) {
	path, err := existingFile(dir)
	if err != nil {
		return r, err
	}
	lock, err := claimFolder(dir)
	if err != nil {
		return r, fmt.Errorf("%w %s: %w", ErrFolder, dir, err)
	}
	defer lock.Close()
	// With a writable schema SQLite reads on past a bad one, and past the end of a file that has been cut short.
	file := openFile(path, 1, "writable_schema(ON)", "cell_size_check(ON)")
	defer file.Close()
	old := &statements{on: file, health: &fileHealth{log: slog.New(slog.DiscardHandler)}}
	if err := checkWhole(ctx, path, old.health); !errors.Is(err, errDamaged) {
		return r, err
	}
	scratch := filepath.Join(dir, "repairing")
	defer os.RemoveAll(scratch)
	r.Counts, err = rebuild(ctx, scratch, old, migrate, settle)
	if err != nil {
		return r, err
	}
	r.Damaged = path + time.Now().UTC().Format(".damaged-20060102T150405")
	if err := file.Close(); err != nil {
		return r, err
	}
	return r, replace(path, filepath.Join(scratch, fileName), r.Damaged)
}

// checkWhole gives ErrNotDamaged, errDamaged, or why it cannot tell.
func checkWhole(ctx context.Context, path string, health *fileHealth) error {
	file := openFile(path, 1)
	defer file.Close()
	result, err := One(ctx, &statements{on: file, health: health}, Column[string], `PRAGMA integrity_check(1)`)
	switch {
	case err != nil:
		return err
	case result != "ok":
		return errDamaged
	}
	return ErrNotDamaged
}

// dbFunc is a step of a repair that the services provide.
type dbFunc = func(context.Context, *DB) error

// rebuild makes a new database in the scratch folder from the readable rows of the old one.
func rebuild(ctx context.Context, scratch string, old Querier, migrate, settle dbFunc) (counts []Count, err error) {
	if err := os.RemoveAll(scratch); err != nil {
		return nil, err
	}
	db, err := Open(ctx, Options{Dir: scratch, Secret: noSecret})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := migrate(ctx, db); err != nil {
		return nil, err
	}
	if err := refuseNewer(ctx, old, db); err != nil {
		return nil, err
	}
	all, err := tables(ctx, db)
	if err != nil {
		return nil, err
	}
	// A row is kept even if the one that it refers to is lost.
	if _, err := db.Exec(ctx, `PRAGMA foreign_keys = OFF`); err != nil {
		return nil, err
	}
	for _, t := range all {
		known, _ := columnsOf(ctx, old, t.name) // A table whose columns cannot be read has none.
		t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return !slices.Contains(known, c) })
		s := salvage{from: old, table: t, Count: Count{Table: t.name}}
		if err := db.Write(ctx, func(tx *Tx) error { return s.all(ctx, tx) }); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.name, err)
		}
		counts = append(counts, s.Count)
	}
	if err := settle(ctx, db); err != nil {
		return nil, err
	}
	_, err = db.ExecDurably(ctx, markCopy)
	return counts, err
}

// refuseNewer keeps a repair from dropping the tables and columns that it does not know.
func refuseNewer(ctx context.Context, old Querier, db *DB) error {
	names, err := All(ctx, db, Column[string], `SELECT name FROM sqlite_schema WHERE name GLOB $1`, "*"+versionSuffix)
	for _, name := range names {
		query := `SELECT MAX(version_id) FROM ` + name
		have, _ := One(ctx, old, Column[int64], query) // What cannot be read says nothing.
		know, err := One(ctx, db, Column[int64], query)
		if err != nil {
			return err
		}
		if have > know {
			return fmt.Errorf("tables of %s: %w", name[:len(name)-len(versionSuffix)], newer(have, know))
		}
	}
	return err
}

// replace puts a new file in the place of the database, with its owner, and keeps the old one under another name.
func replace(path, fresh, aside string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 {
		if err := os.Chown(fresh, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if err := os.Link(path, aside); err != nil {
		return err
	}
	for _, log := range []string{"-wal", "-shm"} {
		if err := os.Rename(path+log, aside+log); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(fresh, path)
}
