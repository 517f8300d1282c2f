package protocol

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
)

// queueWait is how long a request waits for its turn.
const queueWait = 10 * time.Second

// TakePlace waits for one of the places that bound the requests under way. The caller releases it.
func TakePlace(ctx context.Context, places *semaphore.Weighted) error {
	if ctx.Err() == nil && places.TryAcquire(1) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queueWait)
	defer cancel()
	if err := places.Acquire(ctx, 1); err != nil {
		return api.MasterUnavailable.Errorf("the master is too busy to take the request, and nothing was sent: %w", err)
	}
	return nil
}
