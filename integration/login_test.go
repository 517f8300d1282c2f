package integration_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// wantProblem checks that a response is a problem with the code, whose detail holds the text.
func wantProblem(t *testing.T, response lab.Response, code api.Code, text string) {
	t.Helper()
	var problem api.Problem
	err := json.Unmarshal(response.Body, &problem)
	if err != nil || response.Status != code.Status() ||
		problem.Code != code || !strings.Contains(problem.Detail, text) {
		t.Errorf("got %d %.300s; want %s with %q", response.Status, response.Body, code, text)
	}
}

// saltTokens lists the tokens that the master holds.
func saltTokens(t *testing.T, l *lab.Lab) (paths []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(l.ConfigDir, "var/cache/salt/master/tokens/*"))
	lab.Check(t, err)
	return paths
}

func claimsOf(t *testing.T, token string) jwt.MapClaims {
	t.Helper()
	claims := jwt.MapClaims{}
	_, _, err := jwt.NewParser().ParseUnverified(token, claims)
	lab.Check(t, err)
	return claims
}

func TestLoginRefusals(t *testing.T) {
	c := lab.Shared(t).Anonymous(t)
	login := func(body string) lab.Response { return c.Do("POST", "/api/v1/login", body) }
	wantProblem(t, login(`{"username": "admin", "password": "wrong"}`), api.Unauthenticated, "refused")
	wantProblem(t, login(`{"username": "admin", "password": "admin", "eauth": "pam"}`),
		api.Unauthenticated, `no eauth "pam"`)
	wantProblem(t, login(`{"username": "admin"}`), api.InvalidRequest, `"password" is required`)
	wantProblem(t, login(`{"user_name": "admin", "password": "admin"}`), api.InvalidRequest, `did you mean "username"`)
	wantProblem(t, login(`{"username": "admin", "password": "`+strings.Repeat("x", 70_000)+`"}`),
		api.TooLarge, "64 KiB")
}

func TestBadTokensGetOneAnswer(t *testing.T) {
	l := lab.Shared(t)
	c, ended := l.Login(t, "admin"), l.Login(t, "admin")
	if response := ended.Do("POST", "/api/v1/logout", ""); response.Status != http.StatusNoContent {
		t.Fatalf("logout gave %d", response.Status)
	}
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, claimsOf(t, c.Token)).
		SignedString(jwt.UnsafeAllowNoneSignatureType)
	lab.Check(t, err)
	forged, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claimsOf(t, c.Token)).SignedString([]byte("guess"))
	lab.Check(t, err)
	for _, token := range []string{ended.Token, unsigned, forged, claimsOf(t, c.Token)["jti"].(string), "junk"} {
		wantProblem(t, c.Do("GET", "/api/v1/me", "", "Authorization: Bearer "+token), api.Unauthenticated, "not valid")
	}
}

func TestMeTellsPermissions(t *testing.T) {
	for user, want := range map[string]api.Permissions{
		"admin": {
			ReadAllJobs: true, ReadMinions: true, ReadKeys: true, ListFiles: true,
			ReadFiles: true, ReadAllEvents: true, Everything: true,
			RunLocal: true, RunRollouts: true, RunRunner: true, RunWheel: true, KillJobs: true,
			AcceptKeys: true, RejectKeys: true, DeleteKeys: true, CreateTokens: true,
		},
		"viewer": {ReadAllJobs: true, RunRunner: true, CreateTokens: true},
		"webops": {ReadMinions: true, RunLocal: true, RunRollouts: true, CreateTokens: true},
	} {
		var me api.Me
		lab.Check(t, json.Unmarshal(lab.Shared(t).Login(t, user).Do("GET", "/api/v1/me", "").Body, &me))
		if me.User != user || me.Can != want {
			t.Errorf("%s is %+v", user, me)
		}
	}
}

func TestLifeOfALogin(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions, MasterConfig: "token_expire: 3600"})
	before := saltTokens(t, l)
	c := l.Login(t, "admin")
	tokens := slices.DeleteFunc(saltTokens(t, l), func(path string) bool { return slices.Contains(before, path) })
	if len(tokens) != 1 {
		t.Fatalf("the master has the new tokens %v", tokens)
	}
	expiry, err := claimsOf(t, c.Token).GetExpirationTime()
	if left := time.Until(expiry.Time); err != nil || left > time.Hour || left < 55*time.Minute {
		t.Errorf("the JWT lasts %s, and the master's token an hour", left)
	}

	lab.Check(t, l.Gateway.Restart(t.Context()))
	me := c.Do("GET", "/api/v1/me", "")
	if me.Status != http.StatusOK {
		t.Fatalf("after a restart the login gives %d", me.Status)
	}
	claims, _ := json.Marshal(claimsOf(t, c.Token))
	seen := string(me.Body) + string(claims) + l.Gateway.Log()
	files, _ := filepath.Glob(filepath.Join(l.Gateway.DataDir, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		seen += string(content)
	}
	if len(files) == 0 || strings.Contains(seen, filepath.Base(tokens[0])) || strings.Contains(seen, c.Token) {
		t.Error("a token shows in an answer, the log or the data folder")
	}

	c.Do("POST", "/api/v1/logout", "")
	if _, err := os.Stat(tokens[0]); err == nil {
		t.Error("the Salt token outlived the logout")
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	wantProblem(t, c.Do("GET", "/api/v1/me", ""), api.Unauthenticated, "not valid")
}

func TestLoginEndsWithItsSaltToken(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions})
	c := l.Login(t, "admin")
	for _, path := range saltTokens(t, l) {
		lab.Check(t, os.Remove(path))
	}
	lab.Eventually(t, "the login to end", func() bool {
		return c.Do("GET", "/api/v1/me", "").Status == http.StatusUnauthorized
	})
}

func TestLoginExpires(t *testing.T) {
	t.Parallel()
	c := lab.Start(t, lab.Options{Minions: lab.NoMinions, MasterConfig: "token_expire: 2"}).Login(t, "admin")
	expiry, err := claimsOf(t, c.Token).GetExpirationTime()
	lab.Check(t, err)
	time.Sleep(time.Until(expiry.Time))
	wantProblem(t, c.Do("GET", "/api/v1/me", ""), api.Unauthenticated, "not valid")
}

func TestAddressRulesOfSaltAPIHoldForV1(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions:      lab.NoMinions,
		MasterConfig: `rest_cherrypy: {api_acl: {users: {admin: [192.0.2.1], '*': [127.0.0.1]}}}`,
	})
	l.Login(t, "viewer")
	wantProblem(t, l.Anonymous(t).Do("POST", "/api/v1/login", `{"username": "admin", "password": "admin"}`),
		api.Unauthenticated, "refused")

	for _, addresses := range []string{"[192.0.2.1]", "192.0.2.1"} {
		lab.Check(t, l.Configure("rest_cherrypy: {authorized_ips: "+addresses+"}"))
		lab.Check(t, l.Gateway.Restart(t.Context()))
		wantProblem(t, l.Anonymous(t).Do("POST", "/api/v1/login", `{"username": "viewer", "password": "viewer"}`),
			api.Forbidden, "authorized_ips")
	}
}
