// Package handlers puts the HTTP server together: /api/v1, the salt-api dialect, the documentation
// and the health checks. The two dialects share the services and nothing of their wire formats.
package handlers

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"github.com/saltgate/saltgate/api"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/openapi"
)

// Options are the parts of the server.
type Options struct {
	Auth      *auth.Service
	Resources []v1.Resource
	// SaltAPI gets every path that is not saltgate's own.
	SaltAPI http.Handler
	// Checks decide /readyz.
	Checks []Check
	// AuthorizedIPs, if not empty, are the only addresses that may use /api/v1.
	AuthorizedIPs []string
	Log           *slog.Logger
}

// ownPaths are the trees that Echo serves.
var ownPaths = []string{v1.Prefix, "/docs", "/openapi.json", "/healthz", "/readyz"}

// New gives the handler of the whole server.
func New(o Options) (http.Handler, error) {
	e, err := Router(o)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own := slices.ContainsFunc(ownPaths, func(prefix string) bool {
			rest, ok := strings.CutPrefix(r.URL.Path, prefix)
			return ok && (rest == "" || rest[0] == '/')
		})
		if own || o.SaltAPI == nil {
			e.ServeHTTP(w, r)
		} else {
			o.SaltAPI.ServeHTTP(w, r)
		}
	}), nil
}

// Router gives the routes of everything but the salt-api dialect.
func Router(o Options) (*echo.Echo, error) {
	e := echo.New()
	e.HTTPErrorHandler = v1.ErrorHandler(o.Log)
	e.Use(logRequests(o.Log), recoverPanics, setHeaders, onlyFrom(o.AuthorizedIPs))

	read := []string{http.MethodGet, http.MethodHead}
	docs := echo.WrapHandler(v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "saltgate API", SwaggerJSON: "/openapi.json", BasePath: "/docs/",
		SettingsUI: map[string]string{"layout": `"BaseLayout"`},
	}))
	e.Match(read, "/docs", docs)
	e.Match(read, "/docs/*", docs)
	e.Match(read, "/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, openapi.Document) })
	e.Match(read, "/healthz", health(nil))
	e.Match(read, "/readyz", health(o.Checks))
	return e, v1.Mount(e, o.Auth, o.Resources...)
}

// logRequests logs by route, as paths and queries hold what users typed.
func logRequests(log *slog.Logger) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			start := time.Now()
			if err := next(c); err != nil {
				c.Error(err)
			}
			log.Debug("request", "method", c.Request().Method, "route", c.Path(), "status", c.Response().Status, "took", time.Since(start))
			return nil
		}
	}
}

func recoverPanics(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

func setHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderXFrameOptions, "DENY")
		header.Set(echo.HeaderCacheControl, "no-store")
		return next(c)
	}
}

// onlyFrom applies rest_cherrypy's authorized_ips, so that /api/v1 is no way round it.
func onlyFrom(addresses []string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if len(addresses) == 0 || !strings.HasPrefix(c.Path(), v1.Prefix) {
				return next(c)
			}
			if host, _, _ := net.SplitHostPort(c.Request().RemoteAddr); !slices.Contains(addresses, host) {
				return api.Forbidden.Errorf("the address %s is not in rest_cherrypy's authorized_ips", host)
			}
			return next(c)
		}
	}
}
