package integration_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// withNewToken makes an API token, and gives a client that uses it.
func withNewToken(t *testing.T, l *lab.Lab, owner *lab.Client, body string) (*lab.Client, api.NewToken) {
	t.Helper()
	response := owner.Do("POST", "/api/v1/tokens", body)
	var token api.NewToken
	if err := json.Unmarshal(response.Body, &token); err != nil || response.Status != http.StatusCreated {
		t.Fatalf("making a token: %s", response.Body)
	}
	c := l.Anonymous(t)
	c.Token = token.Secret
	return c, token
}

func wantStatus(t *testing.T, response lab.Response, status int) {
	t.Helper()
	if response.Status != status {
		t.Errorf("got %d %.300s; want %d", response.Status, response.Body, status)
	}
}

const pingWeb = `{"tgt": "web1", "fun": "test.ping", "wait": true}`

func TestTokensOnlyReadByDefault(t *testing.T) {
	l := lab.Shared(t)
	admin := l.Login(t, "admin")
	c, token := withNewToken(t, l, admin, `{"name": "dashboard"}`)
	header := "X-Auth-Token: " + token.Secret
	wantStatus(t, c.Do("GET", "/api/v1/jobs", ""), http.StatusOK)
	wantStatus(t, c.Do("GET", "/stats", "", header), http.StatusOK)
	for _, write := range [][3]string{
		{"POST", "/api/v1/jobs", pingWeb},
		{"POST", "/api/v1/jobs", `{"kind": "runner", "fun": "test.arg"}`},
		{"POST", "/api/v1/rollouts", `{"tgt": "web1", "fun": "test.ping", "batch_size": 1}`},
	} {
		wantProblem(t, c.Do(write[0], write[1], write[2]), api.Forbidden, "only reads")
	}
	wantStatus(t, c.Do("DELETE", "/api/v1/keys/web1", ""), http.StatusForbidden)
	wantStatus(t, c.Do("POST", "/", `{"client": "local", "tgt": "web1", "fun": "test.ping"}`, header),
		http.StatusUnauthorized)
	wantStatus(t, c.Do("POST", "/hook/x", `{}`, header), http.StatusUnauthorized)
	wantProblem(t, c.Do("POST", "/api/v1/tokens", `{"name": "another"}`), api.Forbidden, "cannot make another")

	wantProblem(t, admin.Do("POST", "/api/v1/tokens", `{"name": "dashboard"}`), api.Conflict, "already")
	wantProblem(t, admin.Do("POST", "/api/v1/tokens", `{"name": "w", "write": true}`),
		api.Forbidden, "--delegate-eauth")
	wantProblem(t, admin.Do("POST", "/api/v1/tokens", `{"name": "old", "expires_at": "2020-01-01T00:00:00Z"}`),
		api.InvalidRequest, "366 days")
	viewer := l.Login(t, "viewer")
	own := string(admin.Do("GET", "/api/v1/tokens", "").Body)
	others := string(viewer.Do("GET", "/api/v1/tokens", "").Body)
	if !strings.Contains(own, token.ID) ||
		strings.Contains(own, token.Secret) || strings.Contains(others, token.ID) {
		t.Errorf("the owner lists %s, and another %s", own, others)
	}
	wantProblem(t, viewer.Do("DELETE", "/api/v1/tokens/"+token.ID, ""), api.NotFound, "no token")
	wantStatus(t, admin.Do("DELETE", "/api/v1/tokens/"+token.ID, ""), http.StatusNoContent)
	wantProblem(t, c.Do("GET", "/api/v1/jobs", ""), api.Unauthenticated, "not valid")

	end := time.Now().Add(3 * time.Second)
	brief, _ := withNewToken(t, l, admin, `{"name": "brief", "expires_at": "`+end.Format(time.RFC3339)+`"}`)
	time.Sleep(time.Until(end))
	wantProblem(t, brief.Do("GET", "/api/v1/jobs", ""), api.Unauthenticated, "not valid")
}

func TestTokensFollowTheirOwnersACL(t *testing.T) {
	t.Parallel()
	l := startWithDelegate(t)
	wantProblem(t, l.Login(t, "webops").Do("POST", "/api/v1/tokens", `{"name": "more", "write": true}`),
		api.Forbidden, "no others")
	admin := l.Login(t, "admin")
	writer, _ := withNewToken(t, l, admin, `{"name": "ci", "write": true}`)
	reader, _ := withNewToken(t, l, l.Login(t, "viewer"), `{"name": "wall"}`)
	admin.Do("POST", "/api/v1/logout", "")
	lab.Check(t, l.Gateway.Restart(t.Context()))
	wantStatus(t, writer.Do("POST", "/api/v1/jobs", pingWeb), http.StatusOK)
	wantProblem(t, writer.Do("POST", "/api/v1/jobs", `{"kind": "runner", "fun": "test.arg"}`), api.Forbidden, "")
	wantStatus(t, reader.Do("GET", "/api/v1/jobs", ""), http.StatusOK)

	for _, path := range saltTokens(t, l) {
		lab.Check(t, os.Remove(path))
	}
	lab.Eventually(t, "a new Salt token", func() bool {
		return writer.Do("POST", "/api/v1/jobs", pingWeb).Status == http.StatusOK
	})

	narrow := strings.NewReplacer("admin: ['.*', '@runner', '@wheel', '@jobs']", "admin: ['@jobs']",
		"viewer: ['@jobs']", "")
	lab.Check(t, l.Configure(narrow.Replace(delegateConfig)))
	lab.Eventually(t, "the new ACL", func() bool {
		return reader.Do("GET", "/api/v1/jobs", "").Status == http.StatusUnauthorized
	})
	wantProblem(t, writer.Do("POST", "/api/v1/jobs", pingWeb), api.Forbidden, "no others")
}

func TestARefusalNamesTheLapseOfATokensGroups(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, Gateway: lab.GatewayOptions{Env: []string{"SALTGATE_DATABASE="}},
		MasterConfig: "external_auth: {file: {^filename: $ROOT/users, webops: [test.ping], ops%: ['@jobs', '@wheel']}}",
	})
	partly, token := withNewToken(t, l, l.Login(t, "webops"), `{"name": "partly"}`)
	wholly, other := withNewToken(t, l, l.Login(t, "viewer"), `{"name": "wholly"}`)
	// The eauth file has no groups, so they are put where a login would have stored them.
	confirm := func(daysAgo int) {
		l.Gateway.Stop()
		db, err := store.Open(t.Context(), store.Options{Dir: l.Gateway.DataDir})
		lab.Check(t, err)
		_, err = db.Exec(t.Context(), `UPDATE owner_groups SET member_of = '["ops"]', confirmed_at = $1`,
			time.Now().AddDate(0, 0, -daysAgo).Unix())
		lab.Check(t, errors.Join(err, db.Close(), l.Gateway.Restart(t.Context())))
	}
	confirm(29)
	wantStatus(t, partly.Do("GET", "/api/v1/keys", ""), http.StatusOK)
	wantStatus(t, wholly.Do("GET", "/api/v1/keys", ""), http.StatusOK)

	confirm(31)
	const why = "30 days after they were last confirmed"
	wantProblem(t, partly.Do("GET", "/api/v1/keys", ""), api.Forbidden, why)
	wantProblem(t, wholly.Do("GET", "/api/v1/keys", ""), api.Unauthenticated, why)
	for _, secret := range []string{token.Secret, other.Secret} {
		got := l.Anonymous(t).Do("GET", "/keys", "", "X-Auth-Token: "+secret)
		if got.Status != http.StatusUnauthorized || !strings.Contains(string(got.Body), why) {
			t.Errorf("salt-api's route gives %d %s", got.Status, got.Body)
		}
	}
}
