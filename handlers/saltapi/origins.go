package saltapi

import (
	"fmt"
	"net/http"
	"slices"
)

// origins decides which other sites' pages may call. salt-api lets every one, with the user's cookie.
type origins struct {
	allowed []string
	guard   *http.CrossOriginProtection
}

func newOrigins(allowed []string) (origins, error) {
	o := origins{allowed, http.NewCrossOriginProtection()}
	for _, origin := range allowed {
		if origin == "*" {
			continue
		}
		if err := o.guard.AddTrustedOrigin(origin); err != nil {
			return o, fmt.Errorf("rest_cherrypy: cors_origin: %w", err)
		}
	}
	return o, nil
}

// grant adds the CORS headers that the request's origin is due, and answers a preflight.
func (o origins) grant(r *request) (answered bool) {
	header := r.out.Header()
	origin := r.Header.Get("Origin")
	if len(o.allowed) > 0 {
		header.Add("Vary", "Origin")
	}
	named := slices.Contains(o.allowed, origin)
	granted := named || slices.Contains(o.allowed, "*")
	if named {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	} else if granted {
		header.Set("Access-Control-Allow-Origin", "*")
	}
	if granted {
		header.Set("Access-Control-Expose-Headers", tokenHeader)
	}
	if r.Method != http.MethodOptions {
		return false
	}
	if granted {
		header.Set("Access-Control-Allow-Methods", "GET, POST")
		header.Set("Access-Control-Allow-Headers", "Content-Type, X-Auth-Token, X-Requested-With")
		header.Set("Access-Control-Max-Age", "1400")
	}
	r.out.WriteHeader(http.StatusOK)
	return true
}

// mayUseCookie is false when another site's page made the browser send a POST or open a websocket.
func (o origins) mayUseCookie(r *request) bool {
	probe := *r.Request
	if r.Header.Get("Upgrade") != "" {
		probe.Method = http.MethodPost // The guard passes every GET, but any page can read a websocket.
	}
	return o.guard.Check(&probe) == nil
}
