package integration_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// apiSession calls the salt-api dialect as one user.
type apiSession struct {
	*lab.Client
	t        *testing.T
	url, hex string
}

func apiCredentials(user string) string {
	return `"username": "` + user + `", "password": "` + user + `", "eauth": "file"`
}

func apiLogin(t *testing.T, g *lab.Gateway, user string) apiSession {
	t.Helper()
	c := g.Anonymous(t)
	reply := c.Do("POST", "/login", "{"+apiCredentials(user)+"}")
	apiExpect(t, reply, http.StatusOK, `"<object>"`)
	return apiSession{c, t, g.URL, reply.Header.Get("X-Auth-Token")}
}

func (s apiSession) send(method, path, body string, headers ...string) lab.Response {
	s.t.Helper()
	return s.Do(method, path, body, append(headers, "X-Auth-Token: "+s.hex)...)
}

// run sends lowstates, and matches the list of their results.
func (s apiSession) run(lowstates, results string) *value.Map {
	s.t.Helper()
	return apiExpect(s.t, s.send("POST", "/", lowstates), http.StatusOK, `{"return": `+results+`}`)
}

// apiExpect matches a JSON answer against a pattern of the contract's kind.
func apiExpect(t *testing.T, reply lab.Response, status int, pattern string) *value.Map {
	t.Helper()
	want, err := value.ParseJSON([]byte(pattern))
	lab.Check(t, err)
	got, _ := value.ParseJSON(reply.Body)
	if err := contract.Match(want, got); err != nil || reply.Status != status {
		t.Fatalf("status %d, want %d; %v\n%.500s", reply.Status, status, err, reply.Body)
	}
	answer, _ := got.(*value.Map)
	return answer
}

func apiRefused(t *testing.T, reply lab.Response, status int, cause string) {
	t.Helper()
	if reply.Status != status || !strings.Contains(string(reply.Body), cause) {
		t.Errorf("got %d, want %d and %q:\n%.500s", reply.Status, status, cause, reply.Body)
	}
}

func TestSaltAPIOneLoginServesBothDialects(t *testing.T) {
	l := lab.Shared(t)
	old := apiLogin(t, l.Gateway, "webops")
	apiExpect(t, old.Do("GET", "/api/v1/me", "", "Authorization: Bearer "+old.hex),
		200, `{"user": "webops", "<more>": true}`)
	old.send("POST", "/logout", "")
	apiRefused(t, old.Do("GET", "/api/v1/me", "", "Authorization: Bearer "+old.hex), 401, "unauthenticated")

	modern := l.Login(t, "webops")
	const ping = `"client": "local", "tgt": "web1", "fun": "test.ping"`
	apiSession{modern, t, l.Gateway.URL, modern.Token}.run("{"+ping+"}", `[{"web1": true}]`)
	apiExpect(t, modern.Do("POST", "/run", `{`+ping+`, "token": "`+modern.Token+`"}`),
		200, `{"return": [{"web1": true}]}`)
}

func TestSaltAPIBadInputNamesItsCause(t *testing.T) {
	s := apiLogin(t, lab.Shared(t).Gateway, "admin")
	const ping = `"tgt": "web1", "fun": "test.ping"`
	for body, cause := range map[string]string{
		`["text"]`:                                     "Lowstate 1 is not an object",
		`{"client": "<b>"}`:                            "'&lt;b&gt;'",
		`{"client": "local", "tgt": "w*"}`:             "needs the field 'fun'",
		`{"client": "local", "tgt": "web1", "fun": 5}`: "fun",
		`{"client": "local", "tgt": "no", "tgt_type": "nodegroup", "fun": "test.ping"}`: "group",
		`{"client": "local", ` + ping + `, "expr_form": ["glob"]}`:                      "'expr_form' must name",
		`{"client": "local", ` + ping + `, "match": "list", "expr_form": "glob"}`:       "one setting",
		`{"client": "local", ` + ping + `, "jid": "../x"}`:                              "jid",
		`{"client": "local_batch", ` + ping + `, "batch": 0}`:                           "batch size",
		`{"client": "local_batch", ` + ping + `, "batch": "some"}`:                      "batch size",
		`{"client": "local_subset", ` + ping + `, "subset": "some"}`:                    "'subset' must be",
		`{"client": "runner"}`:                                    "'fun' must name",
		`{"client": "wheel", "fun": "a.b.c"}`:                     "'fun' must name",
		`{"client": "runner", "fun": "test.arg", "kwarg": "a=1"}`: "'kwarg' must be",
		`{"client": "runner", "fun": "cache.grains", "tgt": "*", ` +
			`"tgt_type": "glob", "expr_form": "list"}`: "one setting",
		strings.Repeat("[", 100_000): "nested",
		"[\"\xff\"]":                 "not UTF-8",
	} {
		apiRefused(t, s.send("POST", "/", body), 400, cause)
	}
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'm'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	for _, body := range []string{bomb, "!!python/object/apply:os.getcwd []"} {
		apiRefused(t, s.send("POST", "/", body, "Content-Type: text/yaml"), 400, "Invalid YAML document")
	}
	apiRefused(t, s.send("POST", "/hook/a%0A%0Ab", "{}"), 400, "one line")
	manyFields := strings.Repeat("arg=1&", 50_000)
	apiRefused(t, s.send("POST", "/run", manyFields, "Content-Type: application/x-www-form-urlencoded"), 413, "fields")
	apiRefused(t, s.send("POST", "/login", "[]"), 400, "empty")
	apiRefused(t, s.send("GET", "/ws", ""), 400, "websocket")
	apiRefused(t, s.send("POST", "/keys", "{"+apiCredentials("admin")+"}"), 400, "gen_accept")
}

func TestSaltAPICallerCannotSetCommandKeyOrUser(t *testing.T) {
	l := lab.Shared(t)
	const forged = `"cmd": "wheel", "key": "k", "user": "root", "__user__": "root", "auth_list": [".*"], ` +
		`"kwargs": {"token": null, "user": "root"}`
	webops := apiLogin(t, l.Gateway, "webops")
	asAdmin := `{"client": "local", "tgt": "db1", "fun": "test.ping", ` + forged + `, ` + apiCredentials("admin") + `}`
	apiRefused(t, webops.send("POST", "/", asAdmin), 401, "Authorization")
	started := apiExpect(t, webops.send("POST", "/minions", `{"tgt": "web1", "fun": "test.ping", `+forged+`}`), 202,
		`{"return": [{"jid": "<jid>", "minions": ["web1"]}], "_links": "<object>"}`)
	jid := started.List("return")[0].(*value.Map).Text("jid")

	admin := apiLogin(t, l.Gateway, "admin")
	apiExpect(t, admin.send("GET", "/jobs/"+jid, ""), 200,
		`{"info": [{"User": "webops", "<more>": true}], "<more>": true}`)
	admin.run(`{"client": "wheel", "fun": "key.print", "match": "nobody", "cmd": "runner", `+
		`"__user__": "root", "__jid__": "1"}`,
		`[{"tag": "salt/wheel/<jid>", "data": {"user": "admin", "success": true, "<more>": true}}]`)
	apiRefused(t, admin.send("POST", "/", `{"client": "local", "tgt": "web1", "fun": "test.ping", "jid": "`+jid+`"}`),
		400, jid)
}

func TestSaltAPIPasswordsLeaveNoToken(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1})
	c := l.Anonymous(t)
	withPassword := `{"client": "local", "tgt": "web1", "fun": "test.ping", ` + apiCredentials("webops") + `}`
	apiExpect(t, c.Do("POST", "/run", withPassword), 200, `{"return": [{"web1": true}]}`)
	apiRefused(t, c.Do("POST", "/run", `{"client": "wheel", "fun": "key.list_all", `+apiCredentials("webops")+`}`),
		401, "Authentication failure")
	apiRefused(t, c.Do("POST", "/token", "{"+apiCredentials("webops")+"}"), 401, "Authentication failure")
	tokens := func() []os.DirEntry {
		files, err := os.ReadDir(l.Path("master/var/cache/salt/master/tokens"))
		lab.Check(t, err)
		return files
	}
	if left := tokens(); len(left) != 0 {
		t.Errorf("the master holds the tokens %v", left)
	}

	// A token that the master holds is as good as one of ours, as after a move from salt-api.
	apiLogin(t, l.Gateway, "webops")
	tokenName := strings.TrimSuffix(tokens()[0].Name(), ".p")
	withToken := `{"client": "local", "tgt": "web1", "fun": "test.ping", "token": "` + tokenName + `"}`
	apiExpect(t, c.Do("POST", "/run", withToken), 200, `{"return": [{"web1": true}]}`)

	lab.Check(t, l.Stop())
	apiRefused(t, c.Do("POST", "/login", "{"+apiCredentials("admin")+"}"), 503, "master")
}

func TestSaltAPILogsEachCallersFirstAlias(t *testing.T) {
	g, err := lab.Shared(t).StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	defer g.Close()
	for _, user := range []string{"admin", "webops", "admin", "webops"} {
		apiLogin(t, g, user).run(`{"client": "local", "tgt": "web1", "expr_form": "list", "fun": "test.ping"}`,
			`[{"web1": true}]`)
	}
	if log := g.Log(); strings.Count(log, "expr_form") != 2 {
		t.Errorf("want one line for each of two users:\n%s", log)
	}
}
