package protocol

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// pinged gives a queue whose master answers pings while it is awake.
func pinged(slots int64, awake *atomic.Bool) (q *Queue, pings *atomic.Int64) {
	pings = new(atomic.Int64)
	q = NewQueue(slots, func(ctx context.Context) error {
		pings.Add(1)
		if err := q.Enter(ctx, false); err != nil {
			return err
		}
		if !awake.Load() {
			<-ctx.Done()
		}
		q.Leave(ctx.Err() == nil)
		return ctx.Err()
	})
	return q, pings
}

func wantEntry(t *testing.T, q *Queue, want error, after time.Duration) {
	t.Helper()
	began := time.Now()
	if err := q.Enter(t.Context(), true); !errors.Is(err, want) || time.Since(began) != after {
		t.Errorf("got %v after %v, want %v after %v", err, time.Since(began), want, after)
	}
}

func TestAStalledMasterGetsNoMoreWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var awake atomic.Bool
		q, pings := pinged(4, &awake)
		wantEntry(t, q, nil, 0)
		time.Sleep(StallAfter + 1)
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { wantEntry(t, q, errStalled, StallAfter) })
		}
		callers.Wait()

		// The first write is still unanswered, as a slow wheel call would be.
		awake.Store(true)
		wantEntry(t, q, nil, 0)
		q.Leave(true)
		q.Leave(true)
		time.Sleep(time.Hour)
		wantEntry(t, q, nil, 0)
		if pings.Load() != 2 {
			t.Errorf("the master got %d pings, want one for each doubt", pings.Load())
		}
	})
}

func TestWaitingIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _ := pinged(1, new(atomic.Bool))
		wantEntry(t, q, nil, 0)
		var callers sync.WaitGroup
		for range maxWaiting {
			callers.Go(func() { wantEntry(t, q, errBusy, queueWait) })
		}
		synctest.Wait()
		wantEntry(t, q, errBusy, 0)
		callers.Wait()
	})
}

func TestAWriteDoesNotFollowOneThatGaveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _ := pinged(1, new(atomic.Bool))
		wantEntry(t, q, nil, 0)
		time.AfterFunc(StallAfter+1, func() { q.Leave(false) })
		wantEntry(t, q, errStalled, StallAfter+1)
	})
}
