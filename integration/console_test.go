package integration_test

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// driveConsole runs the browser tests of one file in web/e2e against the gateway at that address.
func driveConsole(t *testing.T, file, address string, env ...string) {
	t.Helper()
	playwright := exec.CommandContext(t.Context(), "npx", "playwright", "test",
		"-c", "web", "--output", t.TempDir(), file)
	playwright.Dir = ".."
	playwright.Env = append(append(os.Environ(), env...), "SALTGATE_LAB="+address)
	if printed, err := playwright.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}

// TestConsoleSingleSignOn puts saltgate on localhost and the provider on 127.0.0.1. To a browser those are two sites,
// so it withholds cookies as it does in production, which Go's cookie jar does not.
func TestConsoleSingleSignOn(t *testing.T) {
	t.Parallel()
	front := httptest.NewUnstartedServer(nil)
	defer front.Close()
	public := "http://" + strings.Replace(front.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	port := strconv.Itoa(lab.FreePort())
	provider := exec.CommandContext(t.Context(), "node", "oidc/provider.js", port, public+"/sso/callback")
	_, err := provider.StdinPipe()
	lab.Check(t, err)
	lab.Check(t, provider.Start())

	l := startWithDelegate(t, "--public-url="+public,
		"--oidc-issuer=http://127.0.0.1:"+port, "--oidc-client-id=saltgate", "--oidc-client-secret=client-secret")
	gateway, err := url.Parse(l.Gateway.URL)
	lab.Check(t, err)
	front.Config.Handler = httputil.NewSingleHostReverseProxy(gateway)
	front.Start()
	awaitProvider(t, l.Gateway)
	driveConsole(t, "sso.lab.ts", public)
}
