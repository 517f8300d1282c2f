package integration_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

const delegateConfig = `
auth_dirs: [$ROOT/auth]
saltgate_eauth_secret: delegate-s3cret
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs']
    webops: [{'web*': ['test.*']}]
    viewer: ['@jobs']
  saltgate:
    admin: ['.*']
    webops: ['.*']
    ann@example.com: [{'db*': ['test.*']}]
    aXb@example.com: ['.*']
    web%: [{'web*': ['test.*']}]
`

// startWithDelegate starts a lab whose master has the extension's eauth.
func startWithDelegate(t *testing.T, args ...string) *lab.Lab {
	return lab.Start(t, withDelegate(t, args...))
}

func withDelegate(t *testing.T, args ...string) lab.Options {
	module, err := os.ReadFile("../extension/salt/_auth/saltgate.py")
	lab.Check(t, err)
	return lab.Options{
		Minions: 2, MasterConfig: delegateConfig, Files: map[string]string{"auth/saltgate.py": string(module)},
		Gateway: lab.GatewayOptions{Args: append(args, "--delegate-eauth=saltgate")},
	}
}

// startProvider gives a gateway's flags for a new identity provider, and the public address that it is registered with.
func startProvider(t *testing.T) (args []string, public string) {
	issuer := lab.FreePort()
	public = fmt.Sprintf("http://127.0.0.1:%d", lab.FreePort())
	provider := exec.CommandContext(t.Context(), "node", "oidc/provider.js", fmt.Sprint(issuer), public+"/sso/callback")
	_, err := provider.StdinPipe()
	lab.Check(t, err)
	lab.Check(t, provider.Start())
	return []string{
		fmt.Sprintf("--oidc-issuer=http://127.0.0.1:%d", issuer), "--oidc-client-id=saltgate",
		"--oidc-client-secret=client-secret", "--public-url=" + public,
	}, public
}

func awaitProvider(t *testing.T, g *lab.Gateway) {
	lab.Eventually(t, "the provider (npm ci installs it)", func() bool {
		b := newBrowser(t)
		return strings.HasPrefix(b.at(b.Get(g.URL+"/sso/login")).Path, "/interaction/")
	})
}

// browser keeps cookies, and follows redirects until one leads to the callback, or away from it.
type browser struct {
	*http.Client
	t *testing.T
}

func newBrowser(t *testing.T) browser {
	jar, _ := cookiejar.New(nil)
	return browser{&http.Client{Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if via[0].URL.Path == "/sso/callback" || next.URL.Path == "/sso/callback" {
			return http.ErrUseLastResponse
		}
		return nil
	}}, t}
}

// at gives where the browser is, or is being sent.
func (b browser) at(response *http.Response, err error) *url.URL {
	b.t.Helper()
	lab.Check(b.t, err)
	defer response.Body.Close()
	if next, err := response.Location(); err == nil {
		return next
	}
	return response.Request.URL
}

// authorize goes through the provider's forms, and gives the address that it sends the browser back to.
func (b browser) authorize(start, login string) string {
	b.t.Helper()
	page := b.at(b.Get(start))
	page = b.at(b.PostForm(page.String(), url.Values{"prompt": {"login"}, "login": {login}, "password": {"any"}}))
	return b.at(b.PostForm(page.String(), url.Values{"prompt": {"consent"}})).String()
}

// failure gives the cause that the page after the callback holds.
func (b browser) failure(callback string) string {
	b.t.Helper()
	_, page := b.read(b.Get(b.at(b.Get(callback)).String()))
	_, cause, _ := strings.Cut(page, `<meta name="sso-error"`)
	return html.UnescapeString(cause)
}

func (b browser) post(address, body string) (int, string) {
	return b.read(b.Post(address, "application/json", strings.NewReader(body)))
}

func (b browser) read(response *http.Response, err error) (int, string) {
	b.t.Helper()
	lab.Check(b.t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	args, public := startProvider(t)
	l := startWithDelegate(t, args...)
	// The gateway's own port is chosen after the provider has had to know the public one.
	viaProxy := func(address string) string { return strings.Replace(address, public, l.Gateway.URL, 1) }
	start := l.Gateway.URL + "/sso/login?return_to="
	awaitProvider(t, l.Gateway)
	signIn := func(login, returnTo string) (browser, *url.URL) {
		b := newBrowser(t)
		return b, b.at(b.Get(viaProxy(b.authorize(start+url.QueryEscape(returnTo), login))))
	}

	for login, want := range map[string]map[string]int{
		"ann@example.com":          {"db1": http.StatusOK, "web1": http.StatusForbidden},
		"bob@example.com web misc": {"db1": http.StatusForbidden, "web1": http.StatusOK},
	} {
		b, page := signIn(login, "/api/v1/jobs?status=failed")
		if page.RequestURI() != "/api/v1/jobs?status=failed" {
			t.Fatalf("%s ended at %s", login, page)
		}
		for minion, status := range want {
			ping := `{"tgt": "` + minion + `", "fun": "test.ping", "wait": true}`
			got, answer := b.post(l.Gateway.URL+"/api/v1/jobs", ping)
			if got != status ||
				(got == http.StatusOK && !strings.Contains(answer, `"user":"`+strings.Fields(login)[0])) {
				t.Errorf("%s on %s: %d %s", login, minion, got, answer)
			}
		}
	}

	for login, want := range map[string]string{
		"a.b@example.com web":        "as a pattern",
		"*":                          "as a pattern",
		"root web":                   "somebody else's",
		"viewer web":                 "somebody else's",
		"eve@example.com misc":       "nothing",
		"unverified@example.com web": "not verified",
	} {
		b := newBrowser(t)
		answer := b.failure(viaProxy(b.authorize(start, login)))
		status, _ := b.post(l.Gateway.URL+"/api/v1/logout", "")
		if !strings.Contains(answer, want) || status != http.StatusUnauthorized {
			t.Errorf("%s got %s, and a call gives %d", login, answer, status)
		}
	}

	if _, page := signIn("ann@example.com", "//example.com/"); page.String() != l.Gateway.URL+"/ui/" {
		t.Errorf("a foreign return_to led to %s", page)
	}
	victim, callback := newBrowser(t), newBrowser(t).authorize(start, "ann@example.com")
	victim.at(victim.Get(start))
	if answer := victim.failure(viaProxy(callback)); !strings.Contains(answer, "this browser") {
		t.Errorf("another browser's answer gave %s", answer)
	}

	c := l.Anonymous(t)
	options := strings.TrimSpace(string(c.Do("GET", "/api/v1/login/options", "").Body))
	if options != `{"eauths":["file"],"sso":true}` {
		t.Errorf("the options are %s", options)
	}
	credentials, _ := json.Marshal(map[string]string{
		"username": "admin", "eauth": "saltgate", "password": `{"secret": "delegate-s3cret"}`,
		"client": "local", "tgt": "*", "fun": "test.ping",
	})
	for _, route := range []string{"/login", "/run", "/token"} {
		if response := c.Do("POST", route, string(credentials)); response.Status != http.StatusUnauthorized {
			t.Errorf("%s takes the delegate eauth: %d", route, response.Status)
		}
	}
	wantProblem(t, c.Do("POST", "/api/v1/login", `{"username": "admin", "eauth": "saltgate", "password": "x"}`),
		api.Unauthenticated, "no eauth")
	if strings.Contains(l.Gateway.Log(), "s3cret") || strings.Contains(l.Gateway.Log(), "client-secret") {
		t.Error("a secret is in the log")
	}
}
