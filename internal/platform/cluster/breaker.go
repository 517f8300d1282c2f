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

// breaker is a circuit breaker, added to the client as a hook. It turns an outage of Redis into a quick 503.
type breaker struct {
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
	for {
		o, ok := errors.AsType[outage](err)
		if !ok {
			return err
		}
		err = o.cause
	}
}

func (b *breaker) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := next(ctx, network, address)
		b.dials.Add(1)
		return conn, err
	}
}

func (b *breaker) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return b.call(ctx, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (b *breaker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		sent := false
		err := b.call(ctx, func(ctx context.Context) error {
			sent = true
			return next(ctx, cmds)
		})
		if !sent {
			for _, cmd := range cmds {
				cmd.SetErr(err)
			}
		}
		return err
	}
}

func (b *breaker) call(ctx context.Context, send func(context.Context) error) error {
	err := context.DeadlineExceeded
	if !b.hung.Load() || ctx.Value(probing{}) != nil {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		err = send(ctx)
	}
	if err == nil || errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "NOSCRIPT") {
		return err
	}
	return api.Unavailable.Errorf("%w", outage{err})
}
