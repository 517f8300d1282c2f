package jobcache

import (
	"context"
	"time"
)

// These bound the wait for a store that does not answer.
const (
	connectTimeout = 5 * time.Second
	readTimeout    = 2 * time.Minute
)

// withIdleTimeout gives a context that ends when readTimeout passes without a call of resetIdle.
// A whole read has no limit, as the rows of a large job are indexed while they come.
func withIdleTimeout(ctx context.Context) (_ context.Context, resetIdle, cancel func()) {
	ctx, end := context.WithCancelCause(ctx)
	idle := time.AfterFunc(readTimeout, func() { end(context.DeadlineExceeded) })
	resetIdle = func() { idle.Reset(readTimeout) }
	cancel = func() {
		idle.Stop()
		end(nil)
	}
	return ctx, resetIdle, cancel
}

// readError is storeError for a read under ctx. If ctx has ended, it reports why, instead of the driver's error.
func readError(ctx context.Context, name string, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return storeError(name, err)
}
