package handlers

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
	"github.com/saltgate/saltgate/internal/server/metrics"
)

// statusClientLeft is nginx's number for a request that was given up before its answer.
const statusClientLeft = 499

// observe gives a request of either dialect its client and its id, and counts and logs it at its end.
// The metrics and the log name the route and not the path, as paths and queries hold what users typed.
func observe(o Options, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		resolveClient(o.TrustedProxies, r)
		ctx := audit.WithOrigin(r.Context(), requestinfo.Client(r))
		ctx, info := requestinfo.Begin(ctx, r.Header.Get(requestinfo.Header))
		r = r.WithContext(ctx)
		w.Header().Set(requestinfo.Header, info.ID)
		answer := &recorder{ResponseWriter: w, request: r, trail: o.Trail}
		status := http.StatusInternalServerError // A panic leaves it so.
		o.Metrics.Requests.Begin()
		defer func() {
			took := time.Since(start)
			o.Metrics.Requests.End(r.Method, info.Route, status, took)
			o.Log.LogAttrs(ctx, slog.LevelDebug, "request", slog.String("method", metrics.KnownMethod(r.Method)),
				slog.String("route", info.Route), slog.Int("status", status), slog.Duration("took", took))
		}()
		next.ServeHTTP(answer, r)
		status = cmp.Or(answer.status, http.StatusOK)
		if answer.status == 0 && ctx.Err() != nil {
			status = statusClientLeft
		}
	})
}

func noteRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		requestinfo.Of(c.Request().Context()).Route = c.Path()
		return next(c)
	}
}

// scrape serves /metrics by address rather than by login, so that it still answers when logins cannot be checked.
func scrape(m *metrics.Metrics, from []netip.Prefix) echo.HandlerFunc {
	serve := echo.WrapHandler(m.Handler())
	return func(c echo.Context) error {
		r := c.Request()
		client, _ := netip.ParseAddr(requestinfo.Client(r))
		if client.IsLoopback() && r.Header.Get(echo.HeaderXForwardedFor) != "" {
			return api.Forbidden.Errorf("the request came through a proxy on this host, " +
				"which must be in --trusted-proxies; or scrape saltgate directly")
		}
		if !within(from, client) {
			return api.Forbidden.Errorf("the address %s is not in --metrics-from", client)
		}
		return serve(c)
	}
}
