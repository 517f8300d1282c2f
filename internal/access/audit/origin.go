package audit

import (
	"context"
	"sync/atomic"

	"github.com/saltgate/saltgate/api"
)

// origin is where a request came from, and who turned out to have sent it.
type origin struct {
	address  string
	identity atomic.Pointer[[2]string]
	// refused says that the request's refusal has been recorded.
	refused atomic.Bool
}

type originKey struct{}

// WithOrigin marks a request's context with the client's address.
func WithOrigin(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, originKey{}, &origin{address: address})
}

// Identify says who sent the request, once that is known.
func Identify(ctx context.Context, user, via string) {
	originOf(ctx).identity.Store(&[2]string{user, via})
}

// originOf gives an empty origin for work that no request started.
func originOf(ctx context.Context) *origin {
	if o, ok := ctx.Value(originKey{}).(*origin); ok {
		return o
	}
	return &origin{}
}

func (o *origin) caller() (user, via string) {
	if identity := o.identity.Load(); identity != nil {
		return identity[0], identity[1]
	}
	return "", ""
}

// RecordRefusal records that a request was turned away, unless a service has already said more about that.
func (t *Trail) RecordRefusal(ctx context.Context, route string, code api.Code) {
	if !originOf(ctx).refused.Load() {
		t.Record(ctx, Entry{Action: api.AuditRequest, Subject: route, Err: code.Errorf("refused")})
	}
}
