package integration_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// onReplica gives a client with the same login at another gateway.
func onReplica(t *testing.T, g *lab.Gateway, c *lab.Client) *lab.Client {
	other := g.Anonymous(t)
	other.Token = c.Token
	return other
}

func (s apiSession) onReplica(g *lab.Gateway) apiSession {
	return apiSession{g.Anonymous(s.t), s.t, g.URL, s.hex}
}

func whoAmI(c *lab.Client) lab.Response { return c.Do("GET", "/api/v1/me", "") }

type loginReplicas struct {
	*lab.Replicas
	one, other *lab.Gateway
}

// TestReplicasShareLogins shares one lab. The later parts stop its stores.
func TestReplicasShareLogins(t *testing.T) {
	t.Parallel()
	args, public := startProvider(t)
	replicas := lab.StartReplicas(t, withDelegate(t, args...))
	r := loginReplicas{replicas, replicas.Gateways[0], replicas.Gateways[1]}
	t.Run("v1", r.v1)
	t.Run("salt-api", r.saltAPI)
	t.Run("API tokens", r.apiTokens)
	t.Run("single sign-on", func(t *testing.T) { r.signOn(t, public) })
	t.Run("failed logins", r.failedLogins)
	t.Run("another secret", r.anotherSecret)
	t.Run("Redis down, and back from a snapshot", r.redisDown)
	t.Run("PostgreSQL down", r.postgresDown)
}

func (r loginReplicas) v1(t *testing.T) {
	here := r.one.Login(t, "admin")
	there := onReplica(t, r.other, here)
	wantStatus(t, there.Do("POST", "/api/v1/jobs", pingWeb), http.StatusOK)
	streams := []*listener{listenTo(t, r.one, here, ""), listenTo(t, r.other, there, "")}
	wantStatus(t, there.Do("POST", "/api/v1/logout", ""), http.StatusNoContent)
	wantProblem(t, whoAmI(here), api.Unauthenticated, "not valid")
	wantProblem(t, whoAmI(there), api.Unauthenticated, "not valid")
	for _, stream := range streams {
		stream.expectEnd()
	}
	if left := saltTokens(t, r.At(r.one)); len(left) > 0 {
		t.Errorf("the master still has %d tokens", len(left))
	}
}

func (r loginReplicas) saltAPI(t *testing.T) {
	here := apiLogin(t, r.one, "webops")
	there := here.onReplica(r.other)
	there.run(`{"client": "local", "tgt": "web1", "fun": "test.ping"}`, `[{"web1": true}]`)
	stream := there.open("/events")
	wantStatus(t, here.send("POST", "/logout", ""), http.StatusOK)
	wantStatus(t, there.send("GET", "/stats", ""), http.StatusUnauthorized)
	var err error
	for err == nil {
		_, err = stream.Next()
	}
	if strings.Contains(err.Error(), "deadline") {
		t.Errorf("the stream went on: %v", err)
	}
}

func (r loginReplicas) apiTokens(t *testing.T) {
	admin := r.one.Login(t, "admin")
	there, token := withNewToken(t, r.At(r.other), admin, `{"name": "deploy", "write": true}`)
	before := saltTokens(t, r.At(r.one))
	wantStatus(t, there.Do("POST", "/api/v1/jobs", pingWeb), http.StatusOK)
	stream := listenTo(t, r.other, there, "")
	wantStatus(t, admin.Do("DELETE", "/api/v1/tokens/"+token.ID, ""), http.StatusNoContent)
	wantProblem(t, whoAmI(there), api.Unauthenticated, "not valid")
	stream.expectEnd()
	lab.Eventually(t, "the other replica to revoke its Salt token", func() bool {
		return slices.Equal(saltTokens(t, r.At(r.one)), before)
	})
}

func (r loginReplicas) signOn(t *testing.T, public string) {
	awaitProvider(t, r.one)
	b, thief := newBrowser(t), newBrowser(t)
	redirect := b.authorize(r.one.URL+"/sso/login", "ann@example.com")
	callback, err := url.Parse(strings.Replace(redirect, public, r.other.URL, 1))
	lab.Check(t, err)
	thief.Jar.SetCookies(callback, b.Jar.Cookies(callback))
	b.at(b.Get(callback.String()))
	status, answer := b.post(r.one.URL+"/api/v1/jobs", `{"tgt": "db1", "fun": "test.ping", "wait": true}`)
	if status != http.StatusOK {
		t.Errorf("after a sign-in that ended on the other replica, a job gives %d %s", status, answer)
	}
	if answer := thief.failure(r.one.URL + callback.RequestURI()); !strings.Contains(answer, "used already") {
		t.Errorf("the same sign-in again gives %s", answer)
	}
}

func (r loginReplicas) failedLogins(t *testing.T) {
	admin, session := r.one.Login(t, "admin"), apiLogin(t, r.one, "admin")
	const low = `{"client": "local", "tgt": "web1", "fun": "test.arg_clean", ` +
		`"kwarg": {"pillar": {"db": "planted-pillar"}}}`
	session.onReplica(r.other).run(low, `["<object>"]`)
	wantStatus(t, whoAmI(admin), http.StatusOK)
	guess := func(g *lab.Gateway) lab.Response {
		const credentials = `{"username": "planted-name", "password": "planted-password"}`
		return g.Anonymous(t).Do("POST", "/api/v1/login", credentials)
	}
	// One failure is counted on one replica, and made to weigh enough for the other to refuse, however slow the
	// machine.
	wantProblem(t, guess(r.one), api.Unauthenticated, "refused")
	counters := r.Redis.Client.Keys(t.Context(), "saltgate:failures:127.0.0.1/32:*").Val()
	if len(counters) != 1 {
		t.Fatalf("Redis has the counters %q", counters)
	}
	lab.Check(t, r.Redis.Client.Do(t.Context(), "EXPIRE", counters[0], 600).Err())
	wantProblem(t, guess(r.other), api.RateLimited, "too many")
	r.other.Login(t, "viewer")

	lab.Check(t, r.Redis.Client.ConfigSet(t.Context(), "rdbcompression", "no").Err())
	lab.Check(t, r.Redis.Client.Save(t.Context()).Err())
	dump, err := os.ReadFile(filepath.Join(r.Redis.Client.ConfigGet(t.Context(), "dir").Val()["dir"], "dump.rdb"))
	lab.Check(t, err)
	secrets := []string{admin.Token, session.hex, "planted", "test.arg_clean"}
	for _, path := range saltTokens(t, r.At(r.one)) {
		secrets = append(secrets, filepath.Base(path))
	}
	i := slices.IndexFunc(secrets, func(s string) bool { return strings.Contains(string(dump), s) })
	if i >= 0 || !strings.Contains(string(dump), "saltgate:events") {
		t.Errorf("of the secrets %q, Redis holds number %d", secrets, i)
	}
}

func (r loginReplicas) anotherSecret(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	lab.Check(t, os.WriteFile(secret, []byte(strings.Repeat("another ", 5)), 0o600))
	args := append(slices.Clone(r.Args), "--secret-file", secret)
	_, err := r.StartGateway(t.Context(), lab.GatewayOptions{Args: args})
	if err == nil || !strings.Contains(err.Error(), "another secret") {
		t.Errorf("got %v", err)
	}
}

// wantRetry checks that a call was refused for now.
func wantRetry(t *testing.T, what string, response lab.Response) {
	t.Helper()
	if response.Status != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" {
		t.Errorf("%s got %d %.200s, with Retry-After %q",
			what, response.Status, response.Body, response.Header.Get("Retry-After"))
	}
}

// staysEnded waits until a good login works on each replica, and checks all along that an ended one never does.
func staysEnded(t *testing.T, gateways []*lab.Gateway, good, ended *lab.Client) {
	t.Helper()
	for _, g := range gateways {
		lab.Eventually(t, "the replica to recover", func() bool {
			endedStatus, goodStatus := whoAmI(onReplica(t, g, ended)).Status, whoAmI(onReplica(t, g, good)).Status
			if endedStatus == http.StatusOK || goodStatus == http.StatusUnauthorized {
				t.Fatalf("the ended login got %d, and the good one %d", endedStatus, goodStatus)
			}
			return endedStatus == http.StatusUnauthorized && goodStatus == http.StatusOK
		})
	}
}

// twoLogins gives logins that every replica has used.
func twoLogins(t *testing.T, gateways []*lab.Gateway) (good, ended *lab.Client) {
	good, ended = gateways[0].Login(t, "admin"), gateways[0].Login(t, "admin")
	for _, g := range gateways {
		for _, c := range []*lab.Client{good, good, ended, ended} {
			wantStatus(t, whoAmI(onReplica(t, g, c)), http.StatusOK)
		}
	}
	return good, ended
}

func (r loginReplicas) redisDown(t *testing.T) {
	good, ended := twoLogins(t, r.Gateways)
	session := apiLogin(t, r.one, "admin")
	token, _ := withNewToken(t, r.At(r.one), good, `{"name": "ci"}`)
	lab.Check(t, r.Redis.Client.Save(t.Context()).Err())
	wantStatus(t, ended.Do("POST", "/api/v1/logout", ""), http.StatusNoContent)

	r.Redis.Stop()
	for what, response := range map[string]lab.Response{
		"a login":        whoAmI(good),
		"an ended login": whoAmI(ended),
		"an API token":   whoAmI(token),
		"a job":          good.Do("POST", "/api/v1/jobs", pingWeb),
		"a logout":       good.Do("POST", "/api/v1/logout", ""),
		"a right password": r.one.Anonymous(t).Do("POST", "/api/v1/login",
			`{"username": "admin", "password": "admin"}`),
		"a wrong password": r.one.Anonymous(t).Do("POST", "/api/v1/login",
			`{"username": "admin", "password": "wrong"}`),
		"a session":         session.send("GET", "/stats", ""),
		"a session's event": session.Do("GET", "/events?token="+session.hex, ""),
		"salt-api's login":  session.Do("POST", "/login", "{"+apiCredentials("admin")+"}"),
	} {
		wantRetry(t, what, response)
	}
	if r.one.Ready() {
		t.Error("the replica is ready without Redis")
	}
	r.Redis.Start(t)
	staysEnded(t, r.Gateways, good, ended)
	lab.Check(t, r.Redis.Client.FlushAll(t.Context()).Err())
	staysEnded(t, r.Gateways, good, ended)
}

func (r loginReplicas) postgresDown(t *testing.T) {
	good, ended := twoLogins(t, r.Gateways)
	wantStatus(t, ended.Do("POST", "/api/v1/logout", ""), http.StatusNoContent)
	r.Postgres.Stop()
	lab.Check(t, r.Redis.Client.FlushAll(t.Context()).Err())
	wantRetry(t, "a login", whoAmI(good))
	wantRetry(t, "an ended login", whoAmI(onReplica(t, r.other, ended)))
	r.Postgres.Start(t)
	staysEnded(t, r.Gateways, good, ended)
}

func TestALogoutSurvivesAFailoverThatMissedIt(t *testing.T) {
	t.Parallel()
	first := lab.StartRedis(t)
	second := lab.StartRedis(t, "replicaof 127.0.0.1 "+first.Port())
	replicated := func(key string) {
		lab.Eventually(t, "replication", func() bool {
			return first.Client.Set(t.Context(), key, 1, 0).Err() == nil &&
				second.Client.Exists(t.Context(), key).Val() == 1
		})
	}
	replicated("linked")
	sentinel := lab.StartSentinel(t, first.Port())
	viaSentinel := lab.GatewayOptions{Args: []string{"--redis", sentinel.URL + "?master_name=main"}}
	r := lab.StartReplicas(t, lab.Options{Minions: 1, Gateway: viaSentinel})
	good, ended := twoLogins(t, r.Gateways)
	replicated("logged in")

	// With a password that the master does not take, the standby cannot connect again.
	lab.Check(t, second.Client.ConfigSet(t.Context(), "masterauth", "wrong").Err())
	lab.Check(t, second.Client.ClientKillByFilter(t.Context(), "TYPE", "master").Err())
	wantStatus(t, ended.Do("POST", "/api/v1/logout", ""), http.StatusNoContent)
	first.Stop()
	mark := second.Client.Get(t.Context(), fmt.Sprint("saltgate:login:", claimsOf(t, ended.Token)["jti"])).Val()
	if mark != "live" {
		t.Fatalf("the standby has the mark %q, and should have missed the logout", mark)
	}
	staysEnded(t, r.Gateways, good, ended)
	lab.Eventually(t, "a job after the failover", func() bool {
		return good.Do("POST", "/api/v1/jobs", pingWeb).Status == http.StatusOK
	})
}
