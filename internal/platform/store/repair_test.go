package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

const pageSize = 4096

func keyedTable(ctx context.Context, db *store.DB) error {
	return db.Migrate(ctx, "test",
		migrations("CREATE TABLE t (n INTEGER PRIMARY KEY, s TEXT, kind BIGINT)", "CREATE INDEX i ON t (kind)"))
}

// filledFile makes a database whose rows have keys like times, and gives its folder and content.
func filledFile(t *testing.T) (dir string, file []byte) {
	t.Helper()
	ctx, dir, r := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	db, err := store.Open(t.Context(), store.Options{Dir: dir})
	testkit.Check(t, err)
	testkit.Check(t, keyedTable(ctx, db))
	testkit.Check(t, db.Write(ctx, func(tx *store.Tx) (err error) {
		for i, key := 0, int64(1e18); i < 3000; i, key = i+1, key+1+r.Int64N(1e10) {
			text := fmt.Sprintf("<row %d>%s", i, strings.Repeat(".", 100))
			err = errors.Join(err, tx.Queue(ctx, `INSERT INTO t VALUES ($1, $2, 0)`, key, text))
		}
		return err
	}))
	testkit.Check(t, db.Close())
	file, err = os.ReadFile(filepath.Join(dir, "saltgate.db"))
	testkit.Check(t, err)
	return dir, file
}

func TestRepairKeepsEveryRowOutsideTheDamage(t *testing.T) {
	wipe := func(rows ...int) func([]byte) []byte {
		return func(file []byte) []byte {
			for page := range slices.Chunk(file, pageSize) {
				const leaf = 13
				onPage := func(n int) bool { return bytes.Contains(page, fmt.Appendf(nil, "<row %d>", n)) }
				if page[0] == leaf && slices.ContainsFunc(rows, onPage) {
					clear(page)
				}
			}
			return file
		}
	}
	for name, harm := range map[string]func([]byte) []byte{
		"one page":      wipe(1500),
		"several pages": wipe(500, 540, 1500, 2500),
		"both ends":     wipe(0, 1000, 2999),
		"cut short":     func(file []byte) []byte { return file[:len(file)/pageSize/2*pageSize] },
	} {
		t.Run(name, func(t *testing.T) {
			dir, file := filledFile(t)
			file = harm(file)
			testkit.Check(t, os.WriteFile(filepath.Join(dir, "saltgate.db"), file, 0o600))
			left := map[string]bool{}
			for _, row := range regexp.MustCompile(`<row \d+>`).FindAll(file, -1) {
				left[string(row)] = true
			}
			rebuildNothing := func(context.Context, *store.DB) error { return nil }
			repaired, err := store.Repair(t.Context(), dir, keyedTable, rebuildNothing)
			testkit.Check(t, err)
			// The root page may hold stale copies of the first rows.
			if c := repaired.Counts[0]; !c.Partial || c.Rows > len(left) || c.Rows < len(left)-40 {
				t.Errorf("%+v were kept of the %d rows in the file", c, len(left))
			}
			if kept, err := os.ReadFile(repaired.Damaged); !bytes.Equal(kept, file) {
				t.Errorf("the damaged file has changed, %v", err)
			}
			if _, err := store.Repair(t.Context(), dir, keyedTable, nil); !errors.Is(err, store.ErrNotDamaged) {
				t.Errorf("a second repair gave %v", err)
			}
		})
	}
}

func TestAFullDiskFailsWritesAndTheCheckUntilThereIsRoom(t *testing.T) {
	ctx, db := t.Context(), migrate(t, storetest.Open(t, store.SQLite))
	exec := func(statement string) error {
		_, err := db.Exec(ctx, statement)
		return err
	}
	testkit.Check(t, exec(`PRAGMA max_page_count = 20`))
	err := db.Write(ctx, func(tx *store.Tx) error {
		for range 100 {
			_ = tx.Queue(ctx, `INSERT INTO t VALUES (1, ZEROBLOB(4000))`) // The commit must fail all the same.
		}
		return nil
	})
	n, _ := count(ctx, db)
	if n != 0 || !errors.Is(err, api.Unavailable) || !strings.Contains(err.Error(), "full") || db.Check(ctx) == nil {
		t.Errorf("the write gave %v and left %d rows, and the check gives %v", err, n, db.Check(ctx))
	}
	testkit.Check(t, exec(`PRAGMA max_page_count = 1000`))
	testkit.Check(t, errors.Join(db.Check(ctx), exec(`INSERT INTO t VALUES (1, '')`)))
}

func count(ctx context.Context, q store.Querier) (int, error) {
	return store.One(ctx, q, store.Column[int], `SELECT COUNT(*) FROM t`)
}
