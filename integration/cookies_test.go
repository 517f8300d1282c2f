package integration_test

import (
	"net/http"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestCookiesAreSecureWhereATrustedProxySaysHTTPS(t *testing.T) {
	t.Parallel()
	trusting := lab.GatewayOptions{Args: []string{"--trusted-proxies=127.0.0.0/8"}}
	behindProxy := lab.Start(t, lab.Options{Minions: 1, Gateway: trusting}).Anonymous(t)
	direct := lab.Shared(t).Anonymous(t)
	for _, path := range []string{"/api/v1/session", "/login"} {
		for _, c := range []struct {
			gateway      *lab.Client
			from, scheme string
			secure       bool
		}{
			{behindProxy, "10.0.0.1", "https", true},
			{behindProxy, "203.0.113.1", "https", true},
			{behindProxy, "203.0.113.1", "http", false},
			{direct, "10.0.0.1", "https", false},
		} {
			answer := c.gateway.Do("POST", path, `{"username": "admin", "password": "admin", "eauth": "file"}`,
				"Content-Type: application/json", "X-Forwarded-For: "+c.from, "X-Forwarded-Proto: "+c.scheme)
			cookie, err := http.ParseSetCookie(answer.Header.Get("Set-Cookie"))
			if err != nil || cookie.Secure != c.secure {
				t.Errorf("%s from %s over %s sets %v (%v), want Secure to be %v",
					path, c.from, c.scheme, cookie, err, c.secure)
			}
		}
	}
}
