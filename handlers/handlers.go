// Package handlers puts the HTTP server together: /api/v1, the salt-api dialect, the web UI, the documentation,
// the health checks and the metrics. The two dialects share the services and nothing of their wire formats.
package handlers

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"github.com/saltgate/saltgate/handlers/guard"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/access/sso"
	"github.com/saltgate/saltgate/internal/server/metrics"
	"github.com/saltgate/saltgate/openapi"
)

// Options are the parts of the server.
type Options struct {
	Auth *auth.Service
	// SSO is nil unless single sign-on is set up.
	SSO       *sso.Service
	Trail     *audit.Trail
	Resources []v1.Resource
	// SaltAPI gets every path that is not saltgate's own.
	SaltAPI http.Handler
	// Checks decide /readyz.
	Checks []Check
	// AuthorizedIPs, if not empty, are the only addresses that may use /api/v1.
	AuthorizedIPs []string
	// TrustedProxies may say who the client is.
	TrustedProxies []netip.Prefix
	// CORSOrigins are the sites whose pages may call /api/v1.
	CORSOrigins []string
	Metrics     *metrics.Metrics
	// MetricsFrom may read /metrics.
	MetricsFrom []netip.Prefix
	Log         *slog.Logger
}

// ownPaths are the trees that Echo serves.
var ownPaths = []string{v1.Prefix, uiPrefix, "/sso", "/docs", "/openapi.json", "/healthz", "/readyz", "/metrics"}

// New gives the handler of the whole server.
func New(o Options) (http.Handler, error) {
	e, err := router(o)
	if err != nil {
		return nil, err
	}
	o.SaltAPI = leadBrowsersToUI(o.SaltAPI)
	dispatch := func(w http.ResponseWriter, r *http.Request) {
		if isOwnPath(r.URL.Path) {
			e.ServeHTTP(w, r)
		} else {
			o.SaltAPI.ServeHTTP(w, r)
		}
	}
	return observe(o, guard.Wrap(http.HandlerFunc(dispatch))), nil
}

func isOwnPath(path string) bool {
	return slices.ContainsFunc(ownPaths, func(prefix string) bool {
		rest, ok := strings.CutPrefix(path, prefix)
		return ok && (rest == "" || rest[0] == '/')
	})
}

// router gives the routes of everything but the salt-api dialect.
func router(o Options) (*echo.Echo, error) {
	e := echo.New()
	// Only a trusted proxy's headers are left by now.
	// Echo's default would go by the client's address, and ignore them for a public one.
	e.SchemeExtractor = echo.LegacySchemeExtractor()
	e.HTTPErrorHandler = v1.ErrorHandler(o.Log)
	e.Use(noteRoute, recoverPanics, setHeaders, onlyFrom(o.AuthorizedIPs))
	if len(o.CORSOrigins) > 0 {
		cors, err := allowOrigins(o.CORSOrigins)
		if err != nil {
			return nil, err
		}
		e.Use(cors)
	}
	if o.SSO != nil {
		steps := signOn{o.SSO, o.Trail}
		e.GET("/sso/login", steps.begin)
		e.GET(SSOCallback, steps.finish)
	}
	if err := mountUI(e); err != nil {
		return nil, err
	}

	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, "/docs", serveDocs)
	e.Match(read, "/docs/*", serveDocs)
	e.Match(read, "/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, openapi.Document) })
	e.Match(read, "/healthz", health(nil))
	e.Match(read, "/readyz", health(o.Checks))
	e.GET("/metrics", scrape(o.Metrics, o.MetricsFrom))
	return e, v1.Mount(e, o.Auth, o.Resources...)
}

// docs is made for its first reader, as most processes never have one.
var docs = sync.OnceValue(func() echo.HandlerFunc {
	return echo.WrapHandler(v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "saltgate API", SwaggerJSON: "/openapi.json", BasePath: "/docs/",
		SettingsUI: map[string]string{"layout": `"BaseLayout"`},
	}))
})

func serveDocs(c echo.Context) error { return docs()(c) }
