//go:build external

package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func readRows(ctx context.Context, db *store.DB) error {
	_, err := count(ctx, db)
	return err
}

func TestALockedTableFailsItsCallsAndTheCheckButNoOtherTable(t *testing.T) {
	t.Parallel()
	ctx, address := t.Context(), servertest.PostgresURL(t)
	db := migrate(t, storetest.Replica(t, address))
	testkit.Check(t, db.Migrate(ctx, "other", migrations("CREATE TABLE other (n INTEGER)")))
	release := holdLock(t, "pgx", address, `BEGIN; LOCK TABLE t`)
	wantLocked(t, db.Check(ctx))
	failWhileLocked(t, db, func() {
		for range 20 {
			_, err := db.Exec(ctx, `INSERT INTO other VALUES (1)`)
			testkit.Check(t, err)
			testkit.Check(t, db.Lane("other").Write(ctx, func(tx *store.Tx) error {
				return tx.Queue(ctx, `DELETE FROM other`)
			}))
		}
	}, readRows, execRow, writeRow)
	wantLocked(t, db.Check(ctx))
	release()
	testkit.Check(t, db.Check(ctx))
	testkit.Check(t, writeRow(ctx, db))
	wantRows(t, db, 1)
}

func TestABriefLockOnATableIsWaitedFor(t *testing.T) {
	t.Parallel()
	address := servertest.PostgresURL(t)
	db := migrate(t, storetest.Replica(t, address))
	// The second of each pair of calls finds its statement prepared.
	for _, call := range []call{readRows, readRows, execRow, execRow, writeRow, writeRow} {
		release := holdLock(t, "pgx", address, `BEGIN; LOCK TABLE t`)
		var releasing sync.WaitGroup
		releasing.Go(func() {
			time.Sleep(200 * time.Millisecond)
			release()
		})
		testkit.Check(t, call(t.Context(), db))
		releasing.Wait()
	}
	wantRows(t, db, 4)
}

func TestAReplicaThatPausesInATransactionFailsNobody(t *testing.T) {
	t.Parallel()
	address := servertest.PostgresURL(t)
	waitOutLongWrite(t, migrate(t, storetest.Replica(t, address)), storetest.Replica(t, address))
}
