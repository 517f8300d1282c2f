package store_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// holdLock runs statements on a connection of its own, as another program would, and gives what ends its transaction.
func holdLock(t *testing.T, driver, address, statements string) (release func()) {
	t.Helper()
	other, err := sql.Open(driver, address)
	testkit.Check(t, err)
	t.Cleanup(func() { other.Close() })
	conn, err := other.Conn(t.Context())
	testkit.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = conn.ExecContext(t.Context(), statements)
	testkit.Check(t, err)
	return func() {
		if _, err := conn.ExecContext(t.Context(), `ROLLBACK`); err != nil {
			t.Error(err)
		}
	}
}

func lockFile(t *testing.T, db *store.DB) (release func()) {
	t.Helper()
	return holdLock(t, "sqlite", filepath.Join(db.Folder(), "saltgate.db"), `BEGIN IMMEDIATE`)
}

type call func(context.Context, *store.DB) error

func execRow(ctx context.Context, db *store.DB) error {
	_, err := db.Exec(ctx, `INSERT INTO t (n) VALUES (1)`)
	return err
}

func writeRow(ctx context.Context, db *store.DB) error {
	return db.Write(ctx, func(tx *store.Tx) error { return tx.Queue(ctx, `INSERT INTO t (n) VALUES (2)`) })
}

func wantLocked(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, api.Unavailable) || !strings.Contains(err.Error(), "is locked") {
		t.Errorf("got %v, want that the database is locked", err)
	}
}

// failWhileLocked makes each call a hundred times at once, and runs meanwhile beside them.
// If each waited on its own, they would take five minutes.
func failWhileLocked(t *testing.T, db *store.DB, meanwhile func(), calls ...call) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var callers sync.WaitGroup
	defer callers.Wait()
	for range 100 {
		for _, call := range calls {
			callers.Go(func() { wantLocked(t, call(ctx, db)) })
		}
	}
	meanwhile()
}

func wantRows(t *testing.T, db *store.DB, want int) {
	t.Helper()
	if n, err := count(t.Context(), db); n != want || err != nil {
		t.Errorf("there are %d rows, want %d: %v", n, want, err)
	}
}

func TestALockedFileFailsWritesAndTheCheckUntilItIsReleased(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), migrate(t, storetest.Open(t, store.SQLite))
	release := lockFile(t, db)
	wantLocked(t, db.Check(ctx))
	leaving, leave := context.WithTimeout(ctx, time.Millisecond)
	defer leave()
	if err := writeRow(leaving, db); !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, api.Unavailable) {
		t.Errorf("a caller that left got %v", err)
	}
	failWhileLocked(t, db, func() {
		wantRows(t, db, 0)
		wantLocked(t, db.Check(ctx))
	}, execRow, writeRow)
	release()
	testkit.Check(t, db.Check(ctx))
	testkit.Check(t, writeRow(ctx, db))
	wantRows(t, db, 1)
}

func TestABriefLockOnTheFileIsWaitedFor(t *testing.T) {
	t.Parallel()
	db := migrate(t, storetest.Open(t, store.SQLite))
	for _, call := range []call{execRow, writeRow} {
		release := lockFile(t, db)
		var releasing sync.WaitGroup
		releasing.Go(func() {
			time.Sleep(100 * time.Millisecond)
			release()
		})
		testkit.Check(t, call(t.Context(), db))
		releasing.Wait()
	}
	wantRows(t, db, 2)
}

// waitOutLongWrite has one database write for longer than a lock is waited for, while another, or the same, waits.
func waitOutLongWrite(t *testing.T, slow, waiting *store.DB) {
	t.Helper()
	ctx := t.Context()
	var waiter sync.WaitGroup
	testkit.Check(t, slow.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO t (n) VALUES (0)`); err != nil {
			return err
		}
		waiter.Go(func() {
			if err := writeRow(ctx, waiting); err != nil {
				t.Errorf("the waiting write gave %v", err)
			}
		})
		time.Sleep(4 * time.Second)
		return waiting.Check(ctx)
	}))
	waiter.Wait()
	wantRows(t, waiting, 2)
}

func TestALongWriteOfOurOwnFailsNobody(t *testing.T) {
	t.Parallel()
	db := migrate(t, storetest.Open(t, store.SQLite))
	waitOutLongWrite(t, db, db)
}
