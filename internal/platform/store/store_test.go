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

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func migrations(statements ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, statement := range statements {
		name := "migrations/" + string(rune('1'+i)) + "_step.sql"
		files[name] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";")}
	}
	return files
}

func migrate(t *testing.T, db *store.DB) *store.DB {
	t.Helper()
	testkit.Check(t, db.Migrate(t.Context(), "test",
		migrations("CREATE TABLE t (n INTEGER, s TEXT)", "CREATE INDEX i ON t (n)")))
	return db
}

func TestFolderIsOwnerOnlyAndExclusive(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd name?#%")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	db, err := store.Open(t.Context(), store.Options{Dir: dir})
	testkit.Check(t, err)
	defer migrate(t, db).Close()
	for _, name := range []string{"", "saltgate.db", "saltgate.db-wal", "saltgate.db-shm", "secret.key"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}
	_, err = store.Open(t.Context(), store.Options{Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "another saltgate") {
		t.Errorf("a second Open gave %v", err)
	}
}

func TestNewerTablesAreRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		err := migrate(t, db).Migrate(t.Context(), "test", migrations("CREATE TABLE t (n BIGINT)"))
		if err == nil || !strings.Contains(err.Error(), "a newer saltgate") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		for n, last := range []string{`SELECT 1`, `INSERT INTO missing VALUES (1)`, `SELECT 1`} {
			err := migrate(t, db).Write(ctx, func(tx *store.Tx) error {
				_, err := tx.Exec(ctx, `INSERT INTO t (n) VALUES ($1)`, n<<40)
				_ = tx.Queue(ctx, last) // A caller that misses the error must not commit half of its work.
				return err
			})
			if (err != nil) != (n == 1) || errors.Is(err, api.Unavailable) {
				t.Fatalf("write %d gave %v", n, err)
			}
		}
		got, err := store.All(ctx, db, store.Column[int], `SELECT n FROM t ORDER BY n`)
		if !slices.Equal(got, []int{0, 2 << 40}) {
			t.Errorf("the table holds %v, %v", got, err)
		}
		_, err = store.One(ctx, db, store.Column[int], `SELECT n FROM t WHERE n = $1`, 1)
		if !errors.Is(err, sql.ErrNoRows) {
			t.Errorf("One gave %v", err)
		}
	})
}

func TestAnyTextIsKeptAndValidTextSortsByBytes(t *testing.T) {
	valid := []string{
		"", "\x00", "\x00a", "\x01", "\x0100", "\x02", "B", "Z", "_",
		"a", "a\x00", "a-b", "a.b", "ab", "é", "\ufffd", "😀",
	}
	all := append([]string{"\xff", "a\xc3", "\x01ff", "\xed\xa0\x80"}, valid...)
	type name string
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		migrate(t, db)
		for n, text := range slices.Backward(all) {
			_, err := db.Exec(ctx, `INSERT INTO t VALUES ($1, $2)`, n, name(text))
			testkit.Check(t, err)
		}
		for _, text := range all {
			got, err := store.All(ctx, db, store.Column[name], `SELECT s FROM t WHERE s = $1`, text)
			if !slices.Equal(got, []name{name(text)}) {
				t.Errorf("%q came back as %q, %v", text, got, err)
			}
		}
		const validOnes = `SELECT s FROM t WHERE n >= $1 ORDER BY s`
		got, err := store.All(ctx, db, store.Column[string], validOnes, len(all)-len(valid))
		if !slices.Equal(got, valid) {
			t.Errorf("the order is %q, %v", got, err)
		}
	})
}

func TestASecretIsTheSameHoweverItsFileWasSaved(t *testing.T) {
	const text = "0123456789abcdef0123456789abcdef0123"
	raw := "\n\xff\xfe" + strings.Repeat("\x00", 28) + " "
	wide := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for content, want := range map[string]string{
		text: text, text + "\n": text, "\ufeff " + text + "\r\n\r\n": text, wide: text, raw: raw,
		"short\n": "", "": "", "# a comment\n" + text: "",
	} {
		path := filepath.Join(t.TempDir(), "key")
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
		if got, err := store.ReadSecret(path); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", content, got, err)
		}
	}
}
