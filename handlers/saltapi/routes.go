package saltapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

// access says what a route does about the session in the header or the cookie.
type access int

const (
	// open routes look at no session. They may find credentials in the body or the URL.
	open access = iota
	// optional routes use a session if there is one.
	optional
	// signed routes are refused without one, unless the request proves that its sender knows a webhook secret.
	signed
	// private routes are refused without one.
	private
)

// endpoint is one method of a resource.
type endpoint struct {
	access access
	// data gives an answer to be sent as JSON or YAML. Without it, write sends its own.
	data  func(*request) (any, error)
	write func(*request) error
	// params are filled from the rest of the path, or from the query by name.
	params []string
	// anyPath takes any further segments; anyQuery takes any query, as every POST does.
	anyPath, anyQuery bool
	// onlyCredentials says that the body is little more than a login, and so is small.
	onlyCredentials bool
}

type resource struct {
	path      []string
	get, post *endpoint
	// label names the resource in the log and in metrics. A path that the operator chose may be a secret.
	label string
}

// resources lists the routes. The first whose path starts the request's is used, so the root comes last.
func (h *Handler) resources() []resource {
	s := h.settings
	privateUnless := func(disabled bool) access {
		if disabled {
			return open
		}
		return private
	}
	welcome := &endpoint{data: h.welcome}
	run := &endpoint{access: private, data: h.run}
	var all []resource
	if s.app != "" {
		all = append(all, resource{s.appPath, &endpoint{write: h.app, anyPath: true, anyQuery: true}, nil, "/app"})
	}
	add := func(name string, get, post *endpoint) {
		all = append(all, resource{segments(name), get, post, "/" + name})
	}
	if s.sessions {
		add("login", &endpoint{data: h.pleaseLogIn}, &endpoint{data: h.login, onlyCredentials: true})
		add("logout", nil, &endpoint{access: private, data: h.logout})
		add("minions",
			&endpoint{access: private, data: h.minions, params: []string{"mid"}},
			&endpoint{access: private, data: h.submit})
		add("jobs", &endpoint{access: private, data: h.jobs, params: []string{"jid", "timeout"}}, run)
	}
	add("run", welcome, &endpoint{data: h.run})
	add("token", welcome, &endpoint{data: h.token, onlyCredentials: true})
	add("keys",
		&endpoint{access: optional, data: h.keys, params: []string{"mid"}},
		&endpoint{write: h.generateKey, onlyCredentials: true})
	add("events", &endpoint{access: optional, write: h.events, params: []string{"token", "salt_token"}}, nil)
	add("ws", &endpoint{access: optional, write: h.cherryPySocket, params: []string{"token"}, anyQuery: true}, nil)
	add("all_events", &endpoint{write: h.tornadoSocket, params: []string{"token"}, anyQuery: true}, nil)
	add("stats", &endpoint{access: privateUnless(s.openStats), data: h.stats}, nil)
	hook := &endpoint{access: privateUnless(s.openHook), data: h.hook, anyPath: true}
	if len(h.secrets) > 0 {
		hook.access = signed
	}
	all = append(all, resource{s.hookPath, nil, hook, "/hook"})
	add("index", welcome, run)
	add("", welcome, run)
	return all
}

// Routes lists each method and path under the root prefix, such as "POST /login".
func (h *Handler) Routes() (routes []string) {
	for _, res := range h.routes {
		path := "/" + strings.Join(res.path, "/")
		if res.get != nil {
			routes = append(routes, "GET "+path)
		}
		if res.post != nil {
			routes = append(routes, "POST "+path)
		}
	}
	return routes
}

// route finds the endpoint for a path under the root prefix, and leaves the rest of the path in r.
func (h *Handler) route(r *request, path []string) (*endpoint, error) {
	for _, res := range h.routes {
		rest, ok := under(res.path, path)
		if !ok || len(res.path) == 0 && len(rest) > 0 {
			continue
		}
		r.rest = rest
		requestinfo.Of(r.Context()).Route = res.label
		r.out.Header().Set("Allow", res.allow())
		switch {
		case (r.Method == http.MethodGet || r.Method == http.MethodHead) && res.get != nil:
			return res.get, nil
		case r.Method == http.MethodPost && res.post != nil:
			return res.post, nil
		}
		return nil, refusal(http.StatusMethodNotAllowed, "Specified method is invalid for this resource")
	}
	return nil, notFound(r)
}

func (res resource) allow() string {
	switch {
	case res.get == nil:
		return "POST"
	case res.post == nil:
		return "GET, HEAD"
	}
	return "GET, HEAD, POST"
}

var errUnmatched = refusal(http.StatusNotFound, "Nothing matches the given URI")

// bind fills in the request's parameters. One that the endpoint does not take is a 404, as in CherryPy.
func (e *endpoint) bind(r *request) error {
	if len(r.rest) > len(e.params) && !e.anyPath {
		return errUnmatched
	}
	if r.Method == http.MethodPost {
		return nil
	}
	r.params = r.URL.Query()
	for name := range r.params {
		if !e.anyQuery && !slices.Contains(e.params, name) {
			return errUnmatched
		}
	}
	for i, name := range e.params[:min(len(e.params), len(r.rest))] {
		r.params.Set(name, r.rest[i])
	}
	return nil
}
