package integration_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestARequestIDIsInTheHeaderTheErrorAndTheLog(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions:   1,
		Simulator: true,
		Gateway:   lab.GatewayOptions{Args: []string{"--log-level=debug", "--trusted-proxies=127.0.0.1"}},
	})
	c := l.Login(t, "admin")
	lab.Check(t, l.Stop())
	const ping = `{"client": "local", "tgt": "web1", "fun": "test.ping"}`
	for _, call := range []struct{ method, path, body, offered, logs string }{
		{"GET", "/api/v1/jobs/1", "", "", "request refused"},
		{"POST", "/api/v1/jobs", strings.Replace(ping, "client", "kind", 1), "from-the-proxy.1", "request failed"},
		{"GET", "/nothing", "", `"><script> level=ERROR`, "request refused"},
		{"POST", "/", ping, "from-the-proxy.2", "request failed"},
	} {
		got := c.Do(call.method, call.path, call.body, "X-Auth-Token: "+c.Token, "X-Request-Id: "+call.offered)
		id := got.Header.Get("X-Request-Id")
		plain := strings.HasPrefix(call.offered, "from")
		if plain && id != call.offered || !plain && !regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString(id) {
			t.Errorf("%+v: the id is %q", call, id)
		}
		if !strings.Contains(string(got.Body), id) {
			t.Errorf("%+v: %s is not in %s", call, id, got.Body)
		}
		if !regexp.MustCompile(call.logs + `.* request_id=` + id).MatchString(l.Gateway.Log()) {
			t.Errorf("%+v: %s is not in the log", call, id)
		}
	}
}

func TestOnlyATrustedProxyChoosesTheRequestID(t *testing.T) {
	got := lab.Shared(t).Anonymous(t).Do(http.MethodGet, "/healthz", "", "X-Request-Id: chosen")
	if id := got.Header.Get("X-Request-Id"); id == "chosen" || id == "" {
		t.Errorf("the id is %q", id)
	}
}
