//go:build salt

package integration_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

const annsPassword = "ann-s3cret-word"

// The ldap module stands in for Salt's own, which needs a directory. The master calls it at the same places.
var passwordEauths = map[string]string{
	"users": "admin:admin\nann:" + annsPassword + "\n",
	"auth/ldap.py": `
def auth(username, password):
    return password == "` + annsPassword + `"

def process_acl(auth_list, opts=None):
    return [{"web1": rule["ldap(OU=web)"]} if "ldap(OU=web)" in rule else rule for rule in auth_list]
`,
	"auth/own.py": `
def auth(username, password):
    return password == "` + annsPassword + `"

def acl(username, password):
    return [{"web1": ["test.ping"]}, {"@runner": ["test.arg"]}, {"@wheel": ["key.list"]}]
`,
}

const passwordRules = `auth_dirs: [$ROOT/auth]
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs', '@events']
    ann: [{web1: [test.ping]}, {'@runner': [test.arg]}, {'@wheel': [key.list]}]
  ldap:
    ann: [{'ldap(OU=web)': [test.ping]}, {'@runner': [test.arg]}, {'@wheel': [key.list]}]
  own: {}
`

// checkPasswordRights sends calls with ann's password to each address.
func checkPasswordRights(t *testing.T, eauth string, urls ...string) {
	t.Helper()
	for call, want := range map[string]int{
		`"client": "local", "tgt": "web1", "fun": "test.ping"`:                   http.StatusOK,
		`"client": "local_batch", "tgt": "web1", "fun": "test.ping", "batch": 1`: http.StatusOK,
		`"client": "local", "tgt": "web1", "fun": "test.version"`:                http.StatusUnauthorized,
		`"client": "runner", "fun": "test.arg"`:                                  http.StatusOK,
		`"client": "runner", "fun": "jobs.active"`:                               http.StatusUnauthorized,
		`"client": "wheel", "fun": "key.list", "match": "pre"`:                   http.StatusOK,
		`"client": "wheel", "fun": "key.delete", "match": "nobody"`:              http.StatusUnauthorized,
	} {
		body := fmt.Sprintf(`[{%s, "eauth": %q, "username": "ann", "password": %q}]`, call, eauth, annsPassword)
		for _, url := range urls {
			reply, err := http.Post(url+"/run", "application/json", strings.NewReader(body))
			lab.Check(t, err)
			answer, err := io.ReadAll(reply.Body)
			lab.Check(t, err)
			lab.Check(t, reply.Body.Close())
			if reply.StatusCode != want || strings.Contains(string(answer), annsPassword) {
				t.Errorf("%s at %s of %v: got %d, want %d: %.400s", body, url, urls, reply.StatusCode, want, answer)
			}
		}
	}
}

func jobCacheHolds(t *testing.T, l *lab.Lab, text string) bool {
	loads, err := filepath.Glob(l.Path("master/var/cache/salt/master/jobs/*/*/.load.p"))
	lab.Check(t, err)
	for _, path := range loads {
		load, err := os.ReadFile(path)
		lab.Check(t, err)
		if strings.Contains(string(load), text) {
			return true
		}
	}
	return false
}

func TestAPasswordHasItsRightsUnderKeepACLInToken(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, SaltAPI: true, Files: passwordEauths, MasterConfig: passwordRules + "keep_acl_in_token: True",
	})
	for _, eauth := range []string{"file", "ldap", "own"} {
		checkPasswordRights(t, eauth, l.APIURL, l.Gateway.URL)
	}
	for _, fun := range []string{"jobs.list_jobs", "jobs.last_run"} {
		body := `[{"client": "runner", "fun": "` + fun + `", "eauth": "file", "username": "admin", "password": "admin"}]`
		got := l.Anonymous(t).Do(http.MethodPost, "/run", body)
		if got.Status != http.StatusOK || strings.Contains(string(got.Body), annsPassword) {
			t.Errorf("%s gives %d: %.600s", fun, got.Status, got.Body)
		}
	}
	if strings.Contains(l.Gateway.Log(), annsPassword) {
		t.Error("the log has the password")
	}
}

func TestAPasswordHasTheRightsThatItsEauthModuleGives(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1, SaltAPI: true, Files: passwordEauths, MasterConfig: passwordRules})
	proxy, err := l.StartGateway(t.Context(), lab.GatewayOptions{Proxy: true})
	lab.Check(t, err)
	t.Cleanup(proxy.Close)

	checkPasswordRights(t, "ldap", l.Gateway.URL, proxy.URL)
	if jobCacheHolds(t, l, annsPassword) {
		t.Error("the directory's password is in the master's job cache")
	}
	checkPasswordRights(t, "ldap", l.APIURL)
	if !jobCacheHolds(t, l, annsPassword) {
		t.Error("salt-api's password was not found, so the job cache is elsewhere")
	}
	checkPasswordRights(t, "own", l.APIURL, l.Gateway.URL, proxy.URL)
}
