package acl_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func settings(t *testing.T, text string) *value.Map {
	t.Helper()
	parsed, err := saltyaml.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Map)
}

func rightsOf(t *testing.T, rules string) *acl.Rights {
	t.Helper()
	return acl.For(settings(t, "external_auth: {pam: {ann: "+rules+"}}"), release.Newest,
		link.Token{Name: "ann", Eauth: "pam"})
}

func TestWhichEntriesApply(t *testing.T) {
	const entries = "\nexternal_auth: {pam: {ann: [a], 'ops%': [g], '*': [star], web-x: [w]}}"
	for _, c := range []struct {
		name, settings string
		token          link.Token
		want           string
	}{
		{"a name hides the star", entries, link.Token{Name: "ann"}, "['a']"},
		{"a group does not", entries, link.Token{Name: "bob", Groups: []string{"ops"}}, "['g', 'star']"},
		{"the name is the pattern", entries, link.Token{Name: "web-?"}, "['w']"},
		{"permissive", "permissive_acl: true" + entries, link.Token{Name: "ann"}, "['a']"},
		{
			"kept in the token", "keep_acl_in_token: true" + entries,
			link.Token{Name: "ann", HasAuthList: true, AuthList: []any{"t"}}, "['t']",
		},
		{"kept and nil", "keep_acl_in_token: true" + entries, link.Token{Name: "ann", HasAuthList: true}, "[]"},
		{"no longer kept", entries, link.Token{Name: "ann", HasAuthList: true, AuthList: []any{"t"}}, "['a']"},
		{
			"eauth removed", "keep_acl_in_token: true\nexternal_auth: {ldap: {}}",
			link.Token{Name: "ann", HasAuthList: true, AuthList: []any{"t"}}, "[]",
		},
		{
			"a number as a name breaks the master", "external_auth: {pam: {ann: [a], 1000: [b]}}",
			link.Token{Name: "ann"}, "[]",
		},
		{
			"an empty entry breaks the master", "external_auth: {pam: {ann: [a], 'ops%': }}",
			link.Token{Name: "ann", Groups: []string{"ops"}}, "[]",
		},
	} {
		c.token.Eauth = "pam"
		if got := value.Repr(acl.For(settings(t, c.settings), release.Newest, c.token).List()); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestReads(t *testing.T) {
	for rules, want := range map[string]string{
		`['.*', '@runner', '@wheel']`:                  "jobs keys list read events full ids grains pillar",
		`[{'*': '.*'}, {'@runners': '.*'}, '@wheels']`: "jobs keys list read events full ids grains pillar",
		`['.*']`:                   "ids grains pillar",
		`['@jobs']`:                "jobs",
		`[{'@jobs': [list_jobs]}]`: "",
		`[{'@runner': ['jobs.*', 'cache.grains']}]`:                  "jobs ids grains",
		`[{'@wheel': ['key.list']}]`:                                 "keys",
		`[{'@wheel': ['key.list$', 'file_roots.read']}]`:             "read",
		`[{'@fileserver': [{file_list: {kwargs: {saltenv: dev}}}]}]`: "",
		`['@events']`:            "events",
		`['test.ping']`:          "ids",
		`[{'web*': ['.*']}]`:     "",
		`['', '@runner']`:        "ids grains pillar",
		`['(', 7, [], {}, null]`: "",
	} {
		r := rightsOf(t, rules)
		var got []string
		for i, allowed := range []bool{
			r.ReadsAllJobs(), r.ReadsKeys(), r.ListsFiles(), r.ReadsFiles(), r.ReadsAllEvents(), r.Full(),
			r.Sees().All(), r.ReadsGrains().All(), r.ReadsPillar().All(),
		} {
			if allowed {
				got = append(got, strings.Fields("jobs keys list read events full ids grains pillar")[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s allows %q, want %q", rules, got, want)
		}
	}
}

func TestEventsRightNamesNoRunner(t *testing.T) {
	for _, rules := range []string{`['@events']`, `[{'@events': []}]`} {
		if r := rightsOf(t, rules); !r.HearsBus() || r.RunsOnMaster("runner") {
			t.Errorf("%s hears the bus: %t, and offers runners: %t", rules, r.HearsBus(), r.RunsOnMaster("runner"))
		}
	}
	if rightsOf(t, `['@runner', '@event']`).HearsBus() {
		t.Error("another right passes for @events")
	}
}

func TestALimitOnTheKeywordArgIsNotMetByOtherArguments(t *testing.T) {
	r := rightsOf(t, `[{'@runner': [{salt.execute: {kwargs: {arg: '\[\]'}}}]}]`)
	other := link.Call{Fun: "salt.execute", Kwarg: value.NewMap("arg", []any{"reboot"})}
	fitting := link.Call{Fun: "salt.execute", Kwarg: value.NewMap("arg", []any{})}
	if !r.MisleadsMaster("runner", other) || r.MisleadsMaster("runner", fitting) {
		t.Error("only the call whose true keyword does not fit should be refused")
	}
}

var fleet = target.Fleet{Minions: []target.Minion{
	{ID: "db1", Cached: true, Grains: value.NewMap("env", "prod")},
	{ID: "new1"},
	{ID: "web1", Cached: true, Grains: value.NewMap("env", "test")},
}}

func TestRulesOnMinions(t *testing.T) {
	r := rightsOf(t, `[{'web*': ['test.*']}, `+
		`{'G@env:prod': ['test.ping', {'pkg.install': {args: [nginx$], kwargs: {refresh: 'True'}}}]}]`)
	ping := r.Local(link.Call{Fun: "test.ping"})
	got := []bool{ping.Has(fleet.Minions[0]), ping.Has(fleet.Minions[1]), ping.Has(fleet.Minions[2])}
	if !slices.Equal(got, []bool{true, false, true}) {
		t.Errorf("Has gives %v; a minion without data must not pass a rule on grains", got)
	}
	if !ping.Covers(fleet, []string{"db1"}) || ping.Covers(fleet, []string{"db1", "web1"}) {
		t.Error("the master wants one rule to hold every minion")
	}
	if r.AnyArguments().Local(link.Call{Fun: "pkg.install"}).None() {
		t.Error("a function with limits is not offered")
	}
	refresh := value.NewMap("refresh", true)
	for want, calls := range map[bool][]link.Call{
		false: {{Fun: "pkg.install", Arg: []any{"nginx"}, Kwarg: refresh}},
		true: {
			{Fun: "pkg.install", Arg: []any{"nginx2"}, Kwarg: refresh}, {Fun: "pkg.install", Arg: []any{"nginx"}},
			{Fun: "saltutil.find_job"},
		},
	} {
		for _, call := range calls {
			if r.Local(call).None() != want {
				t.Errorf("%s%v: None is not %v", call.Fun, call.Arg, want)
			}
		}
	}
}

func TestBlacklistBarsReads(t *testing.T) {
	for _, blacklist := range []string{"{modules: ['pillar.*']}", "{users: ['^(?!root).*$']}"} {
		opts := settings(t, "external_auth: {pam: {ann: ['.*']}}\npublisher_acl_blacklist: "+blacklist)
		if !acl.For(opts, release.Newest, link.Token{Name: "ann", Eauth: "pam"}).ReadsPillar().None() {
			t.Errorf("%s leaves pillar readable", blacklist)
		}
	}
}
