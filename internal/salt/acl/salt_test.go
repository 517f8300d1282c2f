//go:build salt

package acl_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// generator draws ACLs and calls from small pools, so that they often meet.
type generator struct{ *rand.Rand }

func pick[T any](g generator, pool ...T) T { return pool[g.IntN(len(pool))] }

func (g generator) some(most int, one func() any) []any {
	items := []any{}
	for range g.IntN(most + 1) {
		items = append(items, one())
	}
	return items
}

func (g generator) pattern() any {
	return pick[any](g, ".*", "test.*", "test", "test.ping$", "pkg.install", "list", "jobs.list_jobs", "key.*",
		"(", "cmd|pkg", "ping")
}

func (g generator) limit() any {
	argument := func() any { return pick[any](g, nil, "nginx", ".*", "True", "2$", int64(2)) }
	return pick(g, value.NewMap("args", g.some(2, argument)),
		value.NewMap("kwargs", value.NewMap("name", argument())), value.NewMap())
}

func (g generator) function() any {
	return pick[any](g, g.pattern(), g.pattern(), value.NewMap(g.pattern(), g.limit()),
		value.NewMap(g.pattern(), g.some(2, g.limit)))
}

func (g generator) rule() any {
	area := pick[any](g, "@runner", "@runners", "@wheel", "@jobs", "@key", "@test", "@events")
	minions := pick[any](g, "*", "web*", "G@env:prod", "not G@env:prod", "L@db1,web1", "N@webs", "E@(db|new)",
		"web1 or", "I@role:x or db1",
		"web1,db1", "M@db1", "not T@ssh", "L@db1,a/b", "S@10.0.0.0/8", "( web1")
	return pick[any](g, g.pattern(), area, value.NewMap(area, g.some(2, g.function)),
		value.NewMap(minions, g.some(3, g.function)), value.NewMap(minions, g.function()))
}

func (g generator) question() *value.Map {
	entries := value.NewMap()
	for range 1 + g.IntN(4) {
		entries.Set(pick(g, "ann", "bob", "*", "a*", "ops%", "dev%"), g.some(3, g.rule))
	}
	argument := func() any { return pick[any](g, "nginx", "vim", true, int64(2), 2.5) }
	return value.NewMap(
		"external_auth", value.NewMap("pam", entries), "permissive_acl", g.IntN(3) == 0,
		"nodegroups", value.NewMap("webs", "web*"),
		"name", pick(g, "ann", "bob", "eve", "a.n", "*"), "groups", g.some(2, func() any { return pick(g, "ops", "dev") }),
		"fun", pick(g, "test.ping", "test.pings", "pkg.install", "jobs.list_jobs", "key.list_all", "cmd.run"),
		"arg", g.some(2, argument), "kwarg", pick(g, value.NewMap(), value.NewMap("name", argument())),
		"minions", pick(g, []string{"web1"}, []string{"db1"}, []string{"new1"}, []string{"db1", "new1"},
			[]string{"db1", "web1"}),
	)
}

const askSalt = `
import json, logging, os, sys
import salt.cache, salt.config, salt.utils.minions, salt.version
logging.disable(logging.CRITICAL)
opts = dict(salt.config.DEFAULT_MASTER_OPTS, pki_dir=sys.argv[1], cachedir=sys.argv[1], __role="master", id="master")
os.mkdir(sys.argv[1] + "/minions")
opts["cachedir"] += "/cache"
for id, env in ("db1", "prod"), ("new1", None), ("web1", "test"):
    open(sys.argv[1] + "/minions/" + id, "w").close()
    if env and salt.version.__saltstack_version__.major >= 3008:
        salt.cache.factory(opts).store("grains", id, {"env": env})
        salt.cache.factory(opts).store("pillar", id, {})
    elif env:
        salt.cache.factory(opts).store("minions/" + id, "data", {"grains": {"env": env}, "pillar": {}})
check = salt.utils.minions.CkMinions(opts)
answers = []
for q in json.load(sys.stdin):
    opts.update(permissive_acl=q["permissive_acl"], nodegroups=q["nodegroups"])
    rules = check.fill_auth_list(q["external_auth"]["pam"], q["name"], q["groups"])
    arg = q["arg"] + [dict(q["kwarg"], __kwarg__=True)]
    answers.append([
        check.auth_check(rules, q["fun"], arg, q["minions"], "list", minions=q["minions"]),
        check.runner_check(rules, q["fun"], q), check.wheel_check(rules, q["fun"], q),
    ])
json.dump(answers, sys.stdout)
`

func TestAnswersAgreeWithSalt(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(7, 7))}
	questions := make([]any, 6000)
	for i := range questions {
		questions[i] = g.question()
	}
	python := salttest.Python(t.Context(), "-c", askSalt, t.TempDir())
	python.Stdin, python.Stderr = bytes.NewReader(value.JSON(questions)), t.Output()
	printed, err := python.Output()
	testkit.Check(t, err)
	var answers [][3]bool
	testkit.Check(t, json.Unmarshal(printed, &answers))

	known := target.Fleet{Minions: append([]target.Minion{}, fleet.Minions...)}
	known.Minions[0].Pillar, known.Minions[2].Pillar = value.NewMap(), value.NewMap()
	allowed := 0
	for i, question := range questions {
		q := question.(*value.Map)
		r := acl.For(q, salttest.Release(), link.Token{
			Name: q.Text("name"), Eauth: "pam", Groups: value.Strings(q.Get("groups")),
		})
		call := link.Call{Fun: q.Text("fun"), Arg: q.List("arg"), Kwarg: q.Map("kwarg")}
		got := [3]bool{r.Local(call).Covers(known, value.Strings(q.Get("minions"))), r.Runner(call), r.Wheel(call)}
		if got != answers[i] {
			t.Errorf("local, runner, wheel are %v, and %v in Salt, for %s", got, answers[i], value.JSON(q))
		}
		if got != [3]bool{} {
			allowed++
		}
	}
	if allowed < len(questions)/10 {
		t.Errorf("only %d questions were allowed, which proves little", allowed)
	}
}
