package integration_test

import (
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestSaltAPISettings(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions, Files: map[string]string{
		"www/index.html": "<title>app</title>", "www/assets/a b.js": "script", "www/icon.ico": "icon",
	}})
	// with restarts the gateway on other settings.
	with := func(t *testing.T, settings string, others ...string) *lab.Client {
		t.Helper()
		cherrypy := "rest_cherrypy: {port: 1, disable_ssl: True, " + settings + "}\n" + strings.Join(others, "\n")
		lab.Check(t, l.Configure(cherrypy))
		lab.Check(t, l.Gateway.Restart(t.Context()))
		return l.Anonymous(t)
	}
	const page = "Accept: text/html,*/*;q=0.8"

	t.Run("app and static files under a prefix", func(t *testing.T) {
		c := with(t, `root_prefix: /salt/, app: $ROOT/www/index.html, app_path: /ui2, `+
			`static: $ROOT/www/assets, static_path: /s, favicon: $ROOT/www/icon.ico`)
		for path, want := range map[string]string{
			"/salt": "Welcome", "/salt/ui2/any/where?x=1": "<title>app",
			"/salt/s/a%20b.js": "script", "/salt/favicon.ico": "icon",
		} {
			apiRefused(t, c.Do("GET", path, ""), 200, want)
		}
		apiRefused(t, c.Do("GET", "/salt/jobs", "", page), 200, "<title>app")
		for _, path := range []string{"/", "/login", "/salt/s", "/salt/s/missing.txt"} {
			apiRefused(t, c.Do("GET", path, "", page), 404, "not found")
		}
		apiRefused(t, c.Do("GET", "/salt/s/%2e%2e/index.html", ""), 403, "leaves")
	})
	t.Run("open webhook and statistics, no sessions, small bodies", func(t *testing.T) {
		c := with(t, `webhook_url: /in, webhook_disable_auth: True, stats_disable_auth: True, `+
			`enable_sessions: False, max_request_body_size: 100, thread_pool: 5`)
		apiExpect(t, c.Do("POST", "/in/ci", `{"a": 1}`), 200, `{"success": true}`)
		apiRefused(t, c.Do("POST", "/in/ci", `"`+strings.Repeat("x", 100)+`"`), 413, "max_request_body_size")
		apiRefused(t, c.Do("GET", "/stats", ""), 200, `"Total Requests": 3,`)
		for _, path := range []string{"/hook", "/login", "/logout", "/minions", "/jobs"} {
			apiRefused(t, c.Do("POST", path, ""), 404, "not found")
		}
		if log := l.Gateway.Log(); strings.Count(log, "thread_pool") != 1 || strings.Contains(log, "webhook_url") {
			t.Errorf("the log should name thread_pool alone, once:\n%s", log)
		}
	})
	t.Run("authorized_ips", func(t *testing.T) {
		restricted := with(t, `authorized_ips: [192.0.2.7]`)
		forged := restricted.Do("POST", "/login", "{"+apiCredentials("admin")+"}", "Remote-Addr: 192.0.2.7")
		apiRefused(t, forged, 403, "Bad IP")
		apiRefused(t, with(t, `authorized_ips: [192.0.2.7, 127.0.0.1]`).Do("GET", "/", ""), 200, "Welcome")
	})
	t.Run("api_acl holds for every password", func(t *testing.T) {
		c := with(t, `api_acl: {users: {admin: [192.0.2.7], '*': [127.0.0.1]}}`)
		apiLogin(t, l.Gateway, "viewer")
		for _, path := range []string{"/login", "/token", "/run", "/keys"} {
			body := `{"client": "runner", "fun": "test.arg", "mid": "x", ` + apiCredentials("admin") + `}`
			apiRefused(t, c.Do("POST", path, body), 401, "uthenticat")
		}
	})
	t.Run("other sites", func(t *testing.T) {
		c := with(t, `cors_origin: 'https://friend.example'`)
		cookie := "Cookie: session_id=" + apiLogin(t, l.Gateway, "admin").hex
		for origin, want := range map[string]struct {
			grant  string
			status int
		}{"https://friend.example": {"https://friend.example", 200}, "https://other.example": {"", 401}} {
			preflight := c.Do("OPTIONS", "/", "", "Origin: "+origin, "Access-Control-Request-Method: POST")
			if got := preflight.Header.Get("Access-Control-Allow-Origin"); got != want.grant {
				t.Errorf("%s was granted %q", origin, got)
			}
			apiRefused(t, c.Do("POST", "/", "[]", cookie, "Origin: "+origin), want.status, "")
		}
		crossOrigin := c.Do("GET", "/ws", "", cookie,
			"Origin: https://other.example", "Upgrade: websocket", "Connection: Upgrade")
		apiRefused(t, crossOrigin, 401, "")
	})
	t.Run("the access log holds no token", func(t *testing.T) {
		with(t, `log_access_file: $ROOT/access.log`)
		s := apiLogin(t, l.Gateway, "admin")
		s.Do("HEAD", "/events?token="+s.hex, "")
		s.Do("GET", "/ws/"+s.hex, "")
		l.Gateway.Stop()
		log, err := os.ReadFile(l.Path("access.log"))
		if err != nil || strings.Contains(string(log), s.hex) ||
			!strings.Contains(string(log), `"GET /ws/- HTTP/1.1" 400`) {
			t.Errorf("%v\n%s", err, log)
		}
	})
	t.Run("ssh needs the proxy link", func(t *testing.T) {
		with(t, ``, "netapi_enable_clients: [ssh, local_batch]")
		s := apiLogin(t, l.Gateway, "admin")
		apiRefused(t, s.send("POST", "/", `{"client": "ssh", "tgt": "*", "fun": "test.ping"}`), 400, "--upstream")
		apiRefused(t, s.Do("POST", "/token", "{"+apiCredentials("admin")+"}"), 400, "Client disabled: 'runner'")
		s.run(`{"client": "local_batch", "tgt": "*", "fun": "test.ping"}`, `[]`)
	})
}
