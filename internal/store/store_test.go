package store_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/saltgate/saltgate/internal/store"
)

func migrations(statements ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, statement := range statements {
		files["migrations/"+string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";")}
	}
	return files
}

func open(t *testing.T, dir string) *store.DB {
	t.Helper()
	db, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := db.Migrate(t.Context(), "test", migrations("CREATE TABLE t (n BIGINT)", "CREATE INDEX i ON t (n)")); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestFolderIsOwnerOnlyAndExclusive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd name?#%")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := open(t, dir).Secret(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"", "saltgate.db", "saltgate.db-wal", "saltgate.db-shm", "secret.key"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}
	if _, err := store.Open(dir); err == nil || !strings.Contains(err.Error(), "another saltgate") {
		t.Errorf("a second Open gave %v", err)
	}
}

func TestNewerTablesAreRefused(t *testing.T) {
	err := open(t, t.TempDir()).Migrate(t.Context(), "test", migrations("CREATE TABLE t (n BIGINT)"))
	if err == nil || !strings.Contains(err.Error(), "a newer saltgate") {
		t.Errorf("got %v", err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	ctx, db := t.Context(), open(t, t.TempDir())
	for n, failure := range []error{nil, errors.New("no"), nil} {
		err := db.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.Exec(ctx, `INSERT INTO t VALUES ($1)`, n)
			return errors.Join(err, failure)
		})
		if !errors.Is(err, failure) {
			t.Fatal(err)
		}
	}
	if got, err := store.All(ctx, db, store.Column[int], `SELECT n FROM t ORDER BY n`); !slices.Equal(got, []int{0, 2}) {
		t.Errorf("the table holds %v, %v", got, err)
	}
	if _, err := store.One(ctx, db, store.Column[int], `SELECT n FROM t WHERE n = $1`, 1); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("One gave %v", err)
	}
}
