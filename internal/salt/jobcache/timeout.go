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

// untilSilent gives a context that ends when readTimeout passes without a call of heard.
// A whole read has no limit, as the rows of a large job are indexed while they come.
func untilSilent(ctx context.Context) (_ context.Context, heard, cancel func()) {
	ctx, end := context.WithCancelCause(ctx)
	silence := time.AfterFunc(readTimeout, func() { end(context.DeadlineExceeded) })
	return ctx, func() { silence.Reset(readTimeout) }, func() { silence.Stop(); end(nil) }
}

// readError is storeError, with the reason for which ctx has ended in the place of what that did to the read.
func readError(ctx context.Context, name string, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return storeError(name, err)
}
