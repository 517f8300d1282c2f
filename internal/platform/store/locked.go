package store

import (
	"context"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

const (
	// lockWait is how long a call waits for a lock that another program holds. Waiting for saltgate's own transactions
	// does not count, as those end by themselves.
	lockWait = 3 * time.Second
	// lockRetry is the pause between two attempts to get such a lock.
	lockRetry = 20 * time.Millisecond
	// checkWait is how long a lock must last for Check to report it.
	checkWait = 500 * time.Millisecond
)

var errLocked = api.Unavailable.Errorf("saltgate's database is locked by another program")

// lockTimer makes the writers of one queue share one lockWait. If each waited that long when it came to the front,
// the last of a hundred would fail after five minutes. Once the time is used up, each tries once and fails at once.
type lockTimer struct {
	mu sync.Mutex
	// first and last are the start and the end of the latest period in which writers were blocked.
	first, last time.Time
}

// blocked records that a writer has been blocked from a time until now.
func (t *lockTimer) blocked(from time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if from.Sub(t.last) > lockWait {
		t.first = from
	}
	t.last = time.Now()
}

// remaining gives how much longer a writer may wait. A lock that nobody has met for a while is taken to be gone.
func (t *lockTimer) remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.last) > lockWait {
		return lockWait
	}
	return lockWait - time.Since(t.first)
}

// reset records that the lock is gone.
func (t *lockTimer) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = time.Time{}
}

// sleep gives the context's error if that ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
