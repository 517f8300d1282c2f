package integration_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// auditLines reads the trail page by page, and gives a line for each record, oldest first.
func auditLines(t *testing.T, c *lab.Client, filter string) (lines []string) {
	t.Helper()
	text := func(p *string) string { return *cmp.Or(p, new("-")) }
	for cursor := new(""); cursor != nil; {
		var page api.AuditList
		lab.Check(t, json.Unmarshal(c.Do("GET", "/api/v1/audit?limit=4&cursor="+*cursor+filter, "").Body, &page))
		for _, r := range page.Items {
			line := fmt.Sprint(r.Action, " ", r.Outcome, " ", text(r.User), "@", text(r.Address), " ", text(r.Subject),
				" ", string(r.Arg), " ", r.Minions)
			lines = append(lines, line)
		}
		cursor = page.NextCursor
	}
	slices.Reverse(lines)
	return lines
}

func TestAuditTrail(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2})
	admin, webops, stranger := l.Login(t, "admin"), l.Login(t, "webops"), l.Anonymous(t)
	stranger.Do("POST", "/api/v1/login", `{"username": "viewer", "password": "wrong"}`, "X-Forwarded-For: 192.0.2.1")
	stranger.Do("POST", "/api/v1/login", `{"username": "my-password", "password": ""}`)
	wantStatus(t, stranger.Do("GET", "/api/v1/me", "", "Cookie: theme=dark"), http.StatusUnauthorized)
	stranger.Do("GET", "/ws/0123456789abcdef0123456789abcdef01234567", "")
	const withSecrets = `{"tgt": "web1", "fun": "test.arg", "kwarg": {"password": "hunter2", "pillar": {"a": 1}}}`
	admin.Do("POST", "/api/v1/jobs", withSecrets)
	webops.Do("POST", "/api/v1/jobs", `{"tgt": "db1", "fun": "test.ping"}`)
	webops.Do("POST", "/", `{"client": "local_async", "tgt": "web*", "fun": "test.true"}`,
		"X-Auth-Token: "+webops.Token)
	webops.Do("POST", "/hook/deploy", `{}`, "X-Auth-Token: "+webops.Token)
	wantProblem(t, webops.Do("GET", "/api/v1/audit", ""), api.Forbidden, "full access")
	admin.Do("DELETE", "/api/v1/keys/db1", "")
	webops.Do("POST", "/api/v1/logout", "")
	stranger.Do("GET", "/api/v1/me", "", "Authorization: Bearer guess")
	stranger.Do("GET", "/api/v1/me", "", "Cookie: saltgate_session=guess")
	stranger.Do("GET", "/api/v1/jobs", "")
	l.Gateway.Kill()
	lab.Check(t, l.Gateway.Restart(t.Context()))

	want := []string{
		"login accepted admin@127.0.0.1 - null []",
		"login accepted webops@127.0.0.1 - null []",
		"login refused viewer@127.0.0.1 - null []",
		"login refused -@127.0.0.1 - null []",
		"request refused -@127.0.0.1 GET /ws null []",
		`job accepted admin@127.0.0.1 test.arg [{"password":"********","pillar":"********","__kwarg__":true}] [web1]`,
		"job refused webops@127.0.0.1 test.ping [] []",
		"job accepted webops@127.0.0.1 test.true [] [web1]",
		"webhook accepted webops@127.0.0.1 salt/netapi/hook/deploy null []",
		"request refused webops@127.0.0.1 GET /api/v1/audit null []",
		`job accepted admin@127.0.0.1 wheel.key.delete_dict [{"match":{"minions":["db1"]}}] [db1]`,
		"logout accepted webops@127.0.0.1 - null []",
		"request refused -@127.0.0.1 GET /api/v1/me null []",
		"request refused -@127.0.0.1 GET /api/v1/me null []",
		"request refused -@127.0.0.1 GET /api/v1/jobs null []",
	}
	for filter, want := range map[string][]string{
		"":                             want,
		"&minion=web1":                 {want[5], want[7]},
		"&minion=WEB1":                 {want[5], want[7]},
		"&minion=web":                  nil,
		"&user=webops&outcome=refused": {want[6], want[9]},
		"&until=2020-01-01T00:00:00Z":  nil,
	} {
		if diff := gocmp.Diff(want, auditLines(t, admin, filter)); diff != "" {
			t.Errorf("with %q:\n%s", filter, diff)
		}
	}
}

func TestGuessingPasswordsLocksNobodyElseOut(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, Gateway: lab.GatewayOptions{Args: []string{"--trusted-proxies=127.0.0.1,10.0.0.0/8"}},
	})
	login := func(password, hops string) lab.Response {
		return l.Anonymous(t).Do("POST", "/api/v1/login", `{"username": "admin", "password": "`+password+`"}`,
			"X-Forwarded-For: "+hops)
	}
	guesses := 0
	for guesses < 40 &&
		login("guess", fmt.Sprintf("198.51.100.%d, 192.0.2.1, 10.1.1.1", guesses)).Status == http.StatusUnauthorized {
		guesses++
	}
	if guesses < 10 || guesses == 40 {
		t.Errorf("%d guesses were tried", guesses)
	}
	wantStatus(t, login("admin", "192.0.2.2"), http.StatusOK)
	lines := strings.Join(auditLines(t, l.Login(t, "admin"), ""), "\n")
	if !strings.Contains(lines, "refused admin@192.0.2.1 ") || strings.Contains(lines, "198.51.100") {
		t.Errorf("the trail has the wrong addresses:\n%s", lines)
	}
}

func TestBrowserSessions(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, Gateway: lab.GatewayOptions{Args: []string{"--cors-origins=https://wall.example.com"}},
	})
	c := l.Anonymous(t)
	const credentials, sibling = `{"username": "admin", "password": "admin"}`, "Sec-Fetch-Site: same-site"
	wantProblem(t, c.Do("POST", "/api/v1/session", credentials, sibling), api.Forbidden, "another site")
	session := c.Do("POST", "/api/v1/session", credentials, "X-Forwarded-Proto: https")
	set, err := http.ParseSetCookie(session.Header.Get("Set-Cookie"))
	if err != nil || !set.HttpOnly || set.Secure || set.SameSite != http.SameSiteStrictMode ||
		strings.Contains(string(session.Body), set.Value) {
		t.Fatalf("the cookie is %v, %v", set, err)
	}
	cookie := "Cookie: " + set.Name + "=" + set.Value
	wantStatus(t, c.Do("POST", "/api/v1/jobs", pingWeb, cookie, "Sec-Fetch-Site: same-origin"), http.StatusOK)
	for _, from := range []string{sibling, "Origin: https://wall.example.com"} {
		wantProblem(t, c.Do("POST", "/api/v1/jobs", pingWeb, cookie, from), api.Forbidden, "another site")
	}
	origins := map[string]string{
		"https://wall.example.com":  "https://wall.example.com",
		"https://other.example.com": "",
	}
	for origin, allowed := range origins {
		header := c.Do("GET", "/api/v1/me", "", cookie, "Origin: "+origin).Header
		if header.Get("Access-Control-Allow-Origin") != allowed ||
			header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s gets %v", origin, header)
		}
	}
}
