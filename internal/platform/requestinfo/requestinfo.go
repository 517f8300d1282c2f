// Package requestinfo names one HTTP request, for the log, for errors and for metrics. It depends on nothing of ours.
package requestinfo

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
)

// Header carries the id: in every answer, and in a request from a trusted proxy.
const Header = "X-Request-Id"

// Info is a request that is being served. Only its own goroutine may touch Route.
type Info struct {
	ID string
	// Route is the pattern that the request matched, never its path. It is empty if it matched none.
	Route string
}

type key struct{}

var plainID = regexp.MustCompile(`^[\w.:=-]+$`)

const maxID = 128

// Begin marks a request's context. It keeps the id that is offered, unless that is empty or no plain word.
func Begin(ctx context.Context, offered string) (context.Context, *Info) {
	e := &Info{ID: offered}
	if offered == "" || len(offered) > maxID || !plainID.MatchString(offered) {
		e.ID = hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), rand.Uint64()))
	}
	return context.WithValue(ctx, key{}, e), e
}

// Of gives an empty Info for work that no request started.
func Of(ctx context.Context) *Info {
	if e, ok := ctx.Value(key{}).(*Info); ok {
		return e
	}
	return &Info{}
}

// Client gives the address of a request's client, without the port.
func Client(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// Logger adds request_id to each line that is logged with a request's context.
func Logger(next slog.Handler) *slog.Logger { return slog.New(handler{next}) }

type handler struct{ slog.Handler }

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	if id := Of(ctx).ID; id != "" {
		record = record.Clone()
		record.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs)}
}

func (h handler) WithGroup(name string) slog.Handler { return handler{h.Handler.WithGroup(name)} }
