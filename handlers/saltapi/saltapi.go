// Package saltapi serves salt-api's routes, so that its clients keep working. It holds the
// habits of rest_cherrypy's HTTP: paths, bodies, sessions, formats and error pages.
// What a call means to Salt is the concern of internal/saltapi/netapi.
package saltapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/internal/saltapi/webhook"
	"github.com/saltgate/saltgate/normalize/value"
)

// Options are what the dialect is built from. All are needed, but Settings and WebhookSecrets may be nil.
type Options struct {
	// Settings is the master's rest_cherrypy section.
	Settings *value.Map
	Logins   *auth.Service
	Salt     *netapi.Client
	Streams  *events.Service
	// WebhookSecrets let a webhook in without a login.
	WebhookSecrets webhook.Secrets
	Log            *slog.Logger
}

// Handler serves the dialect.
type Handler struct {
	logins   *auth.Service
	salt     *netapi.Client
	streams  *events.Service
	secrets  webhook.Secrets
	settings settings
	routes   []resource
	origins  origins
	logs     *logs
	counters counters
	echo     *echo.Echo
	// serving ends when the server stops, and with it the streams, which would otherwise keep it waiting.
	serving context.Context
}

// New checks the settings and opens the log files that they name. Streams end with ctx.
func New(ctx context.Context, o Options) (*Handler, error) {
	s, err := readSettings(o.Settings)
	if err != nil {
		return nil, err
	}
	if len(s.ignored) > 0 {
		o.Log.Info("these rest_cherrypy settings have no meaning in saltgate", "settings", s.ignored)
	}
	h := &Handler{
		logins: o.Logins, salt: o.Salt, streams: o.Streams,
		secrets: o.WebhookSecrets, settings: s, serving: ctx, echo: echo.New(),
	}
	h.counters.started = time.Now()
	h.routes = h.resources()
	o.Log.Debug("serving salt-api's routes", "routes", h.Routes())
	h.origins, err = newOrigins(s.origins)
	if err != nil {
		return nil, err
	}
	h.logs, err = openLogs(s, o.Log)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// AuthorizedIPs gives rest_cherrypy's authorized_ips, for the rest of the server to apply as well.
func (h *Handler) AuthorizedIPs() []string { return h.settings.addresses }

// HasApp reports whether rest_cherrypy names an app, which browsers then get.
func (h *Handler) HasApp() bool { return h.settings.app != "" }

// Close closes the log files.
func (h *Handler) Close() error { return h.logs.close() }

// request is one HTTP request and its response, with what has been learnt about it so far.
type request struct {
	*http.Request
	out     *echo.Response
	started time.Time
	// rest is the path beyond the route's own; params are the endpoint's parameters.
	rest   []string
	params url.Values
	// caller is nil until somebody is known to have sent the request.
	caller *auth.Caller
	// lapse is set if the request came with an API token that has lost all its rights with its groups.
	lapse error
	raw   []byte
	data  any
}

// ServeHTTP answers any request. It does its own routing, as CherryPy's paths do not fit Echo's,
// and writes its own errors, as clients parse them.
func (h *Handler) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	r := &request{Request: in, out: echo.NewResponse(w, h.echo), started: time.Now()}
	h.counters.begin()
	defer h.counters.end(r)
	if err := h.serve(r); err != nil {
		h.fail(r, err)
	}
	h.logs.served(r)
}

func (h *Handler) serve(r *request) error {
	path, ok := under(h.settings.rootPrefix, segments(r.URL.Path))
	if !ok {
		return notFound(r)
	}
	if h.origins.grant(r) {
		return nil
	}
	if served, err := h.serveFiles(r, path); served || err != nil {
		return err
	}
	e, err := h.route(r, path)
	if err != nil {
		return err
	}
	if err := h.admit(r, e.access); err != nil {
		return err
	}
	if r.Method == http.MethodPost {
		if err := h.receive(r, e); err != nil {
			return err
		}
	}
	if err := e.bind(r); err != nil {
		return err
	}
	if e.data == nil {
		return e.write(r)
	}
	return r.answer(e.data)
}

// receive fills in a request's body and its data. It checks a webhook's signature first,
// so that the body of an unknown sender is never decoded.
func (h *Handler) receive(r *request, e *endpoint) (err error) {
	if err := r.readBody(h.settings.bodyLimit, e.onlyCredentials); err != nil {
		return err
	}
	if e.access == signed && r.caller == nil {
		if err := h.checkSignature(r); err != nil {
			return err
		}
	}
	r.data, err = r.decodeBody()
	return err
}

func notFound(r *request) error {
	return refusal(http.StatusNotFound, "The path '"+r.URL.Path+"' was not found.")
}
