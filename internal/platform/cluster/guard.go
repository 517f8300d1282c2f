package cluster

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/api"
)

// Timeout bounds each call to Redis, a blocking one included.
const Timeout = 2 * time.Second

// guard is the client's hook that makes an outage a quick 503.
type guard struct {
	dials atomic.Uint64
	// hung is set while Redis leaves Run's probe unanswered. Other calls then do not wait for it.
	hung atomic.Bool
}

// probing marks the context of a call that is sent even while Redis hangs.
type probing struct{}

// outage is a failure of Redis. Its text is for callers, and names no address.
type outage struct{ cause error }

func (outage) Error() string   { return "saltgate's Redis is not available; try again shortly" }
func (o outage) Unwrap() error { return o.cause }

// Cause gives what lies behind an error of Redis, for the log.
func Cause(err error) error {
	for o, ok := errors.AsType[outage](err); ok; o, ok = errors.AsType[outage](err) {
		err = o.cause
	}
	return err
}

func (g *guard) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := next(ctx, network, address)
		g.dials.Add(1)
		return conn, err
	}
}

func (g *guard) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return g.call(ctx, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (g *guard) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		sent := false
		err := g.call(ctx, func(ctx context.Context) error { sent = true; return next(ctx, cmds) })
		for i := 0; !sent && i < len(cmds); i++ {
			cmds[i].SetErr(err)
		}
		return err
	}
}

func (g *guard) call(ctx context.Context, send func(context.Context) error) error {
	err := context.DeadlineExceeded
	if !g.hung.Load() || ctx.Value(probing{}) != nil {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		err = send(ctx)
	}
	if err == nil || errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "NOSCRIPT") {
		return err
	}
	return api.Unavailable.Errorf("%w", outage{err})
}
