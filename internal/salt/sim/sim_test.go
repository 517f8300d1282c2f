package sim

import (
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

// run gives what web1 answers to a function, and its return code.
func run(t *testing.T, m *Master, fun string, arg ...any) (any, int64) {
	t.Helper()
	result, err := m.Salt(Job{Tgt: "web1", Fun: fun, Arg: arg})
	check(t, err)
	ret := result.Returns.Map("web1")
	return ret.Get("return"), ret.Get("retcode").(int64)
}

func TestRefusals(t *testing.T) {
	m := start(t, Options{}, nil)
	admin, webops := login(t, m, "admin"), login(t, m, "webops")
	for name, c := range map[string]struct {
		load *value.Map
		want string
	}{
		"wrong password": {
			value.NewMap("cmd", "mk_token", "eauth", "file", "username", "admin", "password", "x"), "{'bare': ''}",
		},
		"unknown token":     {value.NewMap("cmd", "get_token", "token", "../.root_key"), "{}"},
		"unknown command":   {value.NewMap("cmd", "_return"), "{}"},
		"missing field":     {value.NewMap("cmd", "publish", "tgt", "*"), missingField},
		"bad token":         {publishLoad("abc", "*", "test.ping"), "'AuthenticationError'"},
		"wider target":      {publishLoad(webops, "*", "test.ping"), "'AuthorizationError'"},
		"other function":    {publishLoad(webops, "web1", "cmd.run", "true"), "'AuthorizationError'"},
		"find_job for all":  {publishLoad(webops, "db1", "saltutil.find_job", "1"), "'minions': ['db1']"},
		"no match":          {publishLoad(admin, "wbe*", "test.ping"), "'jid': None"},
		"runner denied":     {value.NewMap("cmd", "runner", "token", webops, "fun", "test.arg"), "for user webops"},
		"wheel without key": {value.NewMap("cmd", "wheel", "fun", "key.list_all", "key", ""), "UserAuthenticationError"},
		"wheel with key": {
			value.NewMap("cmd", "wheel", "fun", "key.list_all", "key", rootKey(t, m)),
			"'minions': ['cache1', 'db1', 'web1']",
		},
		"unknown wheel": {value.NewMap("cmd", "wheel", "fun", "no.such", "token", admin), "'success': False"},
	} {
		if got := value.Repr(request(t, m, c.load)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s in it", name, got, c.want)
		}
	}
	if runs := m.Runs("web1", "test.ping") + m.Runs("web1", "cmd.run"); runs != 0 {
		t.Errorf("web1 ran %d refused jobs", runs)
	}
}

func TestSwallowedAckStillRunsTheJob(t *testing.T) {
	m := start(t, Options{}, nil)
	token, next := login(t, m, "admin"), listen(t, m)
	m.SwallowAck("test.echo")
	socket := dial(t, m)
	send(t, socket, publishLoad(token, "web1", "test.echo", "once"))
	for e := next(); e.data.Get("return") != "once"; {
		e = next()
	}
	check(t, m.Restart())
	if reply, err := socket.Recv(); err == nil {
		t.Errorf("got the reply %q", reply.Bytes())
	}
	if reply := request(t, m, publishLoad(token, "web1", "test.echo", "twice")); reply.Map("load").Text("jid") == "" {
		t.Errorf("after the restart got %s", value.Repr(reply))
	}
	same(t, "runs", int64(m.Runs("web1", "test.echo")), int64(2))
}

func TestRunningJobIsFoundAndKilled(t *testing.T) {
	m := start(t, Options{}, nil)
	jid := request(t, m, publishLoad(login(t, m, "admin"), "web1", "test.sleep", "600")).Map("load").Text("jid")
	found, _ := run(t, m, "saltutil.find_job", jid)
	same(t, "find_job", found.(*value.Map).Get("fun"), "test.sleep")
	same(t, "jobs.active", m.SaltRun(Job{Fun: "jobs.active"}).Map("return").Map(jid).Get("Function"), "test.sleep")
	run(t, m, "saltutil.kill_job", jid)
	for value.Truthy(found) {
		found, _ = run(t, m, "saltutil.find_job", jid)
	}
	same(t, "returns", m.storedReturns(jid), value.NewMap())
}

func TestStoppedMinionIsExpectedAndSilent(t *testing.T) {
	m := start(t, Options{}, nil)
	check(t, m.StopMinion("db1"))
	same(t, "down", m.SaltRun(Job{Fun: "manage.down"}).Get("return"), []any{"db1"})
	check(t, m.StartMinion("db1"))
	same(t, "down", m.SaltRun(Job{Fun: "manage.down"}).Get("return"), []any{})
}

func TestAcceptedKeyBringsItsMinionUp(t *testing.T) {
	m := start(t, Options{Minions: []Minion{{ID: "web1", Key: Pending}}}, nil)
	if _, err := m.Salt(Job{Tgt: "*", Fun: "test.ping"}); err == nil {
		t.Error("a pending minion was targeted")
	}
	wheel := func(fun string, match any) any {
		return request(t, m, value.NewMap(
			"cmd", "wheel", "key", rootKey(t, m), "fun", fun, "match", match,
		)).Map("data").Get("return")
	}
	same(t, "accept", wheel("key.accept_dict", value.NewMap("minions_pre", []any{"web1"})),
		value.NewMap("minions", []any{"web1"}))
	same(t, "cached id", readMap(m.path("cachedir", "grains/web1.p")).Get("id"), "web1")
	same(t, "delete", wheel("key.delete", "web*"), value.NewMap())
	same(t, "cached data", readPacked(m.path("cachedir", "grains/web1.p")), nil)
}

func TestHighstateConverges(t *testing.T) {
	m := start(t, Options{}, map[string]string{
		"srv/pillar/top.sls": "base: {'role:web': [{match: grain}, app]}",
		"srv/pillar/app.sls": "port: 80",
		"srv/salt/top.sls":   "base: {'I@port:80': [app]}",
		"srv/salt/app.conf":  "listen {{ pillar['port'] }}\n",
		"srv/salt/app.sls": `app: {service.running: [watch: [file: /etc/app]]}
/etc/app: {file.managed: [source: 'salt://app.conf', template: jinja]}`,
	})
	const file, service = "file_|-/etc/app_|-/etc/app_|-managed", "service_|-app_|-app_|-running"
	highstate := func(arg ...any) *value.Map {
		states, _ := run(t, m, "state.apply", arg...)
		return states.(*value.Map)
	}
	same(t, "dry run", highstate("test=True").Map(file).Get("result"), nil)
	same(t, "first run", highstate().Map(file).Map("changes").Get("diff"), "New file")
	same(t, "second run", highstate().Map(service).Get("comment"), "The service app is already running")
	check(t, writeFile(filepath.Join(m.dir, "srv/salt/app.conf"), []byte("listen 443\n")))
	changed := highstate()
	same(t, "diff", changed.Map(file).Map("changes").Get("diff"), "--- \n+++ \n@@ -1 +1 @@\n-listen 80\n+listen 443\n")
	same(t, "watcher", changed.Map(service).Only("comment", "__run_num__"),
		value.NewMap("comment", "Service restarted", "__run_num__", int64(1)))
}

func TestCommandsAreNeverRun(t *testing.T) {
	m := start(t, Options{}, nil)
	path := filepath.Join(t.TempDir(), "made")
	output, retcode := run(t, m, "cmd.run", "touch "+path, "python_shell=True")
	if _, err := os.Stat(path); err == nil || retcode != 127 {
		t.Errorf("got %q with code %d, and the file's error is %v", output, retcode, err)
	}
}

func TestCommandHasNoShellUnlessAsked(t *testing.T) {
	m := start(t, Options{}, nil)
	output, _ := run(t, m, "cmd.run", "echo a; echo b")
	same(t, "output", output, "a; echo b")
	_, retcode := run(t, m, "cmd.run", "exit 3")
	same(t, "return code", retcode, int64(1))
}

func TestSharedSecretsAndGroups(t *testing.T) {
	m := start(t, Options{Config: `{sharedsecret: one, saltgate_eauth_secret: two,
external_auth: {sharedsecret: {ann: [test.ping]}, saltgate: {ops%: [test.ping]}}}`}, nil)
	for _, c := range []struct{ eauth, password, want string }{
		{"sharedsecret", "one", "'jid'"},
		{"sharedsecret", "two", "AuthenticationError"},
		{"saltgate", `{"secret": "two", "groups": ["ops"]}`, "'jid'"},
		{"saltgate", `{"secret": "two"}`, "AuthorizationError"},
		{"saltgate", "two", "AuthenticationError"},
	} {
		token := request(t, m, value.NewMap(
			"cmd", "mk_token", "eauth", c.eauth, "username", "ann", "password", c.password,
		)).Text("token")
		if got := value.Repr(request(t, m, publishLoad(token, "web1", "test.ping"))); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestFiredEventsReachSubscribers(t *testing.T) {
	m := start(t, Options{Config: "max_event_size: 1000"}, nil)
	next := listen(t, m)
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", m.path("sock_dir", pullSocket))
	check(t, err)
	defer conn.Close()
	frame := value.Pack(value.NewMap(
		"head", value.NewMap(), "body", append([]byte("a/b\n\n"), value.Pack(value.NewMap("n", 1))...),
	))
	_, err = conn.Write(append([]byte{0, 0, 0, byte(len(frame))}, frame...))
	check(t, err)
	same(t, "fired", next().data, value.NewMap("n", int64(1)))
	m.Fire("large", value.NewMap("text", strings.Repeat("x", 1000)))
	same(t, "trimmed", next().data.Get("text"), "VALUE_TRIMMED")
}

func TestLongFolderStillHasSockets(t *testing.T) {
	m, err := Start(t.Context(), Options{Dir: filepath.Join(t.TempDir(), strings.Repeat("d", 120))})
	check(t, err)
	next := listen(t, m)
	m.Fire("hello", nil)
	same(t, "tag", next().tag, "hello")
	m.Close()
	if _, err := os.Stat(m.path("sock_dir")); err == nil {
		t.Error("the sockets' folder was left behind")
	}
}

func BenchmarkPingTenThousand(b *testing.B) {
	m, err := Start(b.Context(), Options{Dir: b.TempDir(), Minions: LabFleet(10000)})
	if err != nil {
		b.Fatal(err)
	}
	defer m.Close()
	for b.Loop() {
		if result, err := m.Salt(Job{Tgt: "*", Fun: "test.ping"}); err != nil || result.Returns.Len() != 10000 {
			b.Fatal(result.Returns.Len(), err)
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/demo.md")
	check(t, err)
	for _, name := range slices.Concat(functionNames(minionFunctions, nil), functionNames(runnerFunctions, nil),
		functionNames(wheelFunctions, nil), slices.Collect(maps.Keys(stateFunctions))) {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/demo.md does not list %s", name)
		}
	}
}
