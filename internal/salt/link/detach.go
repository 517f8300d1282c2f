package link

import (
	"context"
	"sync/atomic"
)

type detachedKey struct{}

// detached is a request that is seen through once it has sent something to the master.
type detached struct {
	request context.Context
	sent    atomic.Bool
}

// Detach gives a context for a request of several steps, which must not be left half done. It outlives the request.
// But if the caller leaves before anything has been sent, a step in WhileWanted is given up.
func Detach(request context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(request), detachedKey{}, &detached{request: request})
}

// WhileWanted runs a step that sends a caller's job. If ctx is detached and nothing has been sent under it so far,
// the step's context also ends when the caller leaves.
func WhileWanted[T any](ctx context.Context, send func(context.Context) (T, error)) (result T, err error) {
	d, isDetached := ctx.Value(detachedKey{}).(*detached)
	if !isDetached || d.sent.Load() {
		return send(ctx)
	}
	if err := d.request.Err(); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(d.request, cancel)
	defer stop()
	result, err = send(ctx)
	if err == nil {
		d.sent.Store(true)
	}
	return result, err
}
