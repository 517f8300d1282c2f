package integration_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/openapi/client"
)

func minionIDs(t *testing.T, c *lab.Client, params client.ListMinionsParams) string {
	t.Helper()
	var ids []string
	for params.Limit = new(2); ; {
		reply, err := c.ListMinionsWithResponse(t.Context(), &params)
		lab.Check(t, err)
		if reply.JSON200 == nil {
			t.Fatalf("listing minions: %s", reply.Body)
		}
		for _, minion := range reply.JSON200.Items {
			ids = append(ids, minion.ID)
		}
		params.Cursor = reply.JSON200.NextCursor
		if params.Cursor == nil {
			return strings.Join(ids, " ")
		}
	}
}

func minionNamed(t *testing.T, c *lab.Client, id string) client.Minion {
	t.Helper()
	reply, err := c.GetMinionWithResponse(t.Context(), id, nil)
	lab.Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("getting %s: %s", id, reply.Body)
	}
	return *reply.JSON200
}

func TestMinionsArePagedFilteredAndCounted(t *testing.T) {
	l := lab.Shared(t)
	admin, webops := l.Login(t, "admin"), l.Login(t, "webops")
	for _, c := range []struct {
		who    *lab.Client
		params client.ListMinionsParams
		want   string
	}{
		{admin, client.ListMinionsParams{}, "cache1 db1 web1"},
		{admin, client.ListMinionsParams{Tgt: new("not N@webs"), Match: new("compound")}, "cache1 db1"},
		{admin, client.ListMinionsParams{Tgt: new("role|db"), ExprForm: new("Grain"), Delimiter: new("|")}, "db1"},
		{webops, client.ListMinionsParams{}, "web1"},
		{l.Login(t, "viewer"), client.ListMinionsParams{}, ""},
	} {
		if got := minionIDs(t, c.who, c.params); got != c.want {
			t.Errorf("%+v lists %q, want %q", c.params, got, c.want)
		}
	}
	if minionNamed(t, admin, "web1").CachedAt == nil {
		t.Error("web1 has no cached_at")
	}
	for _, c := range []struct {
		who    *lab.Client
		path   string
		status int
		want   string
	}{
		{admin, "/minions/web1?grains=role,env&grains=nope", 200, `"grains":{"role":"web","env":"prod"}`},
		{admin, "/stats/minions?grain=env", 200, `"values":[{"value":"prod","count":3}]`},
		{
			webops, "/stats/minions?grain=role", 200,
			`"values":[{"value":"web","count":1}],"distinct":1,"absent":0,"unknown":0`,
		},
		{webops, "/minions/db1", 404, "not_found"},
		{webops, "/minions?tgt=a:b&tgt_type=pillar", 403, "pillar.items"},
		{admin, "/minions?tgt=web1+and&tgt_type=compound", 400, `"fix":"web1"`},
		{admin, "/minions?tgt_type=grain", 400, "without a tgt"},
		{admin, "/minions?compliance=ok", 400, "compliant"},
		{admin, "/minions?cursor=1", 400, "cursor"},
		{admin, "/functions?kind=wheel&minion=web1", 400, "no minion"},
		{l.Anonymous(t), "/minions", 401, "unauthenticated"},
	} {
		got := c.who.Do(http.MethodGet, "/api/v1"+c.path, "")
		if got.Status != c.status || !strings.Contains(string(got.Body), c.want) {
			t.Errorf("%s: %d %.300s", c.path, got.Status, got.Body)
		}
	}
}

func TestFunctionsAreListedAsFarAsTheCallerMayRunThem(t *testing.T) {
	checkFunctions(t, lab.Shared(t).Gateway)
}

func checkFunctions(t *testing.T, gateway *lab.Gateway) {
	t.Helper()
	for _, c := range []struct{ user, query, has, lacks string }{
		{"admin", "minion=web1&prefix=cmd.run", `"name":"cmd.run"`, `"name":"test.`},
		{"webops", "limit=1000", `"name":"test.ping"`, `"name":"cmd.`},
		{"viewer", "kind=runner", `"name":"jobs.list_jobs","kind":"runner"`, `"name":"cache.`},
		{"admin", "kind=wheel", `"name":"key.list_all","kind":"wheel","signature":null`, `"name":"jobs.`},
	} {
		got := gateway.Login(t, c.user).Do(http.MethodGet, "/api/v1/functions?"+c.query, "")
		if body := string(got.Body); !strings.Contains(body, c.has) || strings.Contains(body, c.lacks) {
			t.Errorf("%s, %s: %.300s", c.user, c.query, body)
		}
	}
}

func TestComplianceFollowsHighstatesHoweverTheyStart(t *testing.T) {
	t.Parallel()
	const state = "srv/salt/base.sls"
	l := lab.Start(t, lab.Options{Minions: 2, Files: map[string]string{
		"srv/salt/top.sls": "base: {'*': [base]}", state: "a: test.succeed_with_changes",
	}})
	admin := l.Login(t, "admin")
	await := func(verdict client.ListMinionsParamsCompliance, ids string) {
		t.Helper()
		lab.Eventually(t, ids+" being "+string(verdict), func() bool {
			return minionIDs(t, admin, client.ListMinionsParams{Compliance: &verdict}) == ids
		})
	}
	await("unknown", "db1 web1")

	admin.Do(http.MethodPost, "/api/v1/jobs",
		`{"fun": "state.apply", "tgt": "*", "kwarg": {"test": true}, "wait": true}`)
	await("drifted", "db1 web1")
	if l.Sim != nil {
		_, err := l.Sim.SaltCall("web1", sim.Job{Fun: "state.highstate"})
		lab.Check(t, err)
	} else {
		_, err := l.SaltCall(t.Context(), "web1", "state.highstate")
		lab.Check(t, err)
	}
	await("compliant", "web1")

	// This run is known only from the job cache.
	l.Gateway.Stop()
	lab.Check(t, l.WriteFile(state, "a: test.fail_without_changes"))
	if l.Sim != nil {
		_, err := l.Sim.Salt(sim.Job{Tgt: "db1", Fun: "state.apply"})
		lab.Check(t, err)
	} else {
		printed, err := l.Salt(t.Context(), "db1", "state.apply")
		if !strings.Contains(string(printed), "fail_without_changes") {
			t.Fatalf("the highstate gives %s, %v", printed, err)
		}
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	await("failed", "db1")
	await("compliant", "web1")
	if db1 := minionNamed(t, admin, "db1"); db1.LastSeen == nil || db1.LastSeen.Before(db1.LastHighstate.Time) {
		t.Errorf("db1 is %+v", db1)
	}
}

// otherCache is a minion data cache that saltgate cannot read: localfs under another name.
var otherCache = lab.Options{
	Minions:      2,
	MasterConfig: "cache: elsewhere\nmodule_dirs: [$ROOT/modules]",
	Files: map[string]string{
		"modules/cache/elsewhere.py": `
from salt.cache import localfs
__func_alias__ = {"list_": "list"}
def init_kwargs(kwargs): return {"cachedir": __opts__["cachedir"] + "/elsewhere"}
def store(*args, **kwargs): return localfs.store(*args, **kwargs)
def fetch(*args, **kwargs): return localfs.fetch(*args, **kwargs)
def flush(*args, **kwargs): return localfs.flush(*args, **kwargs)
def list_(*args, **kwargs): return localfs.list_(*args, **kwargs)
def contains(*args, **kwargs): return localfs.contains(*args, **kwargs)
`,
		"srv/pillar/top.sls":    "base: {web1: [secret]}",
		"srv/pillar/secret.sls": "password: hunter2",
	},
}

func TestInventoryFollowsAnotherCacheThroughTheMaster(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, otherCache)
	checkInventoryViaMaster(t, l.Gateway)
}

func checkInventoryViaMaster(t *testing.T, gateway *lab.Gateway) {
	t.Helper()
	admin := gateway.Login(t, "admin")
	matching := func(tgt string) string {
		return minionIDs(t, admin, client.ListMinionsParams{Tgt: &tgt, TgtType: new("compound")})
	}
	byGrain := matching("G@role:db")
	byPillar := matching("J|@password|hunt")
	if byGrain != "db1" || byPillar != "web1" {
		t.Errorf("a grain matches %q, and pillar %q", byGrain, byPillar)
	}
	admin.Do(http.MethodPost, "/api/v1/jobs", `{"fun": "grains.setval", "tgt": "db1", "arg": ["rack", "r7"]}`)
	lab.Eventually(t, "the new grain", func() bool { return matching("G@rack:r7") == "db1" })
	if minionNamed(t, admin, "db1").CachedAt == nil {
		t.Error("db1 has no cached_at after its data was announced")
	}
	listed := admin.Do(http.MethodGet, "/api/v1/jobs?fun=cache.pillar", "")
	if !strings.Contains(string(listed.Body), `"items":[]`) {
		t.Errorf("pillar was fetched into the job cache: %s", listed.Body)
	}
}
