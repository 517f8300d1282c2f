package fleet_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestPreviewShowsOnlyWhatTheCallerMaySee(t *testing.T) {
	h := newHarness(t, "")
	h.expect("admin", "L@db1,web1,ghost", "db1 web1 / / ghost")
	h.expect("pinger", "L@db1,web1,ghost", "web1 / / db1 ghost")
	h.expect("pinger", "G@os:*", "web1 web2 / /")
	h.expect("viewer", "*", "/ /")
	h.expect("admin", "I@env:prod", "db1 web1 / new1 /")
	h.expect("webops", "I@env:prod", "web1 / db1 web2 /")
	h.expect("webops", "not I@env:prod", "/ db1 web2 /")

	filter := fleet.Filter{Target: compound("web* or J@password:h")}
	_, previewErr := h.Preview(t.Context(), h.as("pinger"), filter.Target)
	_, listErr := h.Minions(t.Context(), h.as("pinger"), filter, nil, wholePage)
	_, statsErr := h.Stats(t.Context(), h.as("pinger"), filter, "", 1)
	for _, err := range []error{previewErr, listErr, statsErr} {
		if !errors.Is(err, api.Forbidden) {
			t.Errorf("a match on pillar without the right gives %v", err)
		}
	}
	if got := h.ids("webops", fleet.Filter{Target: compound("I@password:hunter2")}); !slices.Equal(got, []string{"web1"}) {
		t.Errorf("a filter on pillar lists %q", got)
	}
}

func TestPreviewSaysWhenTheMasterWouldSendNothing(t *testing.T) {
	h := newHarness(t, "")
	p, err := h.Preview(t.Context(), h.as("admin"), compound("new1 and G@os:Rocky"))
	check(t, err)
	if len(p.Undetermined) != 0 || len(p.Warnings) != 1 || p.Warnings[0].Code != "not_published" {
		t.Errorf("got %+v", p)
	}
	h.expect("admin", "new1 and not G@os:Rocky", "/ new1 /")

	h.config.SetRelease(older) // It expects a minion without data to match every term.
	h.expect("admin", "new1 and G@os:Rocky", "/ new1 /")
	h.expect("admin", "new1 and not G@os:Rocky", "/ /")
	h.expect("admin", "( new1 or web1 ) and not G@os:Rocky", "web1 / new1 /")
}

func TestWarningsNameNothingThatTheCallerMayNotRead(t *testing.T) {
	h := newHarness(t, "")
	for _, c := range []struct{ user, tgt, ends, fix string }{
		{"admin", "not G@os:Rokcy", "the nearest value is `Rocky`", "not G@os:Rocky"},
		{"admin", "G@sit:dc:ams", "the nearest key is `site`", "G@site:dc:ams"},
		{"admin", "I@env:dve", "the nearest value is `dev`", "I@env:dev"},
		{"admin", "I@password:x", "matches no minion (1 could not be checked)", ""},
		{"admin", "dbb1", "the nearest id is `db1`", "db1"},
		// webops sees db1 without its grains, and reads the pillar of web1 alone.
		{"webops", "G@os:Rokcy", "the known values are `Debian`", ""},
		{"webops", "I@env:dve", "that you may see (2 could not be checked)", ""},
		{"webops", "G@env:dev", "that you may see", ""},
		{"webops", "G@env:prod", "it does as a target of type pillar", "I@env:prod"},
		// pinger sees web1 and web2, and reads nothing of them.
		{"pinger", "G@os:Debain", "that you may see", ""},
		{"pinger", "G@oss:Debian", "that you may see", ""},
		{"pinger", "G@password:hunter2", "that you may see", ""},
		{"pinger", "dbb1", "that you may see", ""},
		{"pinger", "L@db1", "that you may see", ""},
	} {
		p, err := h.Preview(t.Context(), h.as(c.user), compound(c.tgt))
		check(t, err)
		if len(p.Warnings) == 0 || p.Warnings[0].Code != "no_match" {
			t.Errorf("%s previews %q with %+v", c.user, c.tgt, p.Warnings)
			continue
		}
		fix := *cmp.Or(p.Warnings[0].Fix, new(""))
		if !strings.HasSuffix(p.Warnings[0].Message, c.ends) || fix != c.fix {
			t.Errorf("%s previews %q with %q and the fix %q", c.user, c.tgt, p.Warnings[0].Message, fix)
		}
	}
}

func TestNodegroupsNameNoHiddenMinion(t *testing.T) {
	h := newHarness(t, "")
	definitions := func(user string) (got []any) {
		list, err := h.Nodegroups(t.Context(), h.as(user), wholePage)
		check(t, err)
		for _, group := range list.Items {
			got = append(got, group.Name, group.Tgt, group.Error)
		}
		return got
	}
	expectJSON(t, definitions("admin"),
		`["broken",null,"in nodegroup \"broken\": `+"`and` or `or` is missing between `db1` and `web*`"+
			`","named","L@web1,db1,gone",null,"webs","web*",null]`)
	expectJSON(t, definitions("pinger"),
		`["broken",null,"its definition is malformed","named",null,null,"webs","web*",null]`)
	expectJSON(t, definitions("viewer"), `null`)

	p, err := h.Preview(t.Context(), h.as("pinger"), compound("N@named or L@typo"))
	check(t, err)
	expectJSON(t, p, `{"tgt":"N@named or L@typo","tgt_type":"compound","delimiter":null,"compound":null,`+
		`"matched":["web1"],"undetermined":[],"expected_only":[],"resources":[],"unknown":["typo"],"warnings":[`+
		`{"code":"no_match","message":"`+"`typo`"+` is the id of no minion that you may see","position":13,"length":4,`+
		`"fix":null,"fix_tgt_type":null}],"syndics":false,"tree":null}`)

	for _, tgt := range []string{"N@named web1", "web1 N@named", "N@broken"} {
		_, err := h.Preview(t.Context(), h.as("pinger"), compound(tgt))
		if !errors.Is(err, api.InvalidTarget) || strings.Contains(err.Error(), "db1") {
			t.Errorf("%s: %v", tgt, err)
		}
	}
}

func TestMinionsShowGrainsByRightAndNeverPillar(t *testing.T) {
	h := newHarness(t, "")
	grainsOf := func(user string, chosen ...string) (got []any) {
		list, err := h.Minions(t.Context(), h.as(user), fleet.Filter{}, chosen, wholePage)
		check(t, err)
		if text, _ := json.Marshal(list); strings.Contains(string(text), "hunter2") {
			t.Errorf("pillar is in %s", text)
		}
		for _, m := range list.Items {
			got = append(got, m.ID, m.Grains)
		}
		return got
	}
	grainsOf("admin")
	expectJSON(t, grainsOf("admin", "os", "password"),
		`["db1",{"os":"Rocky"},"new1",null,"web1",{"os":"Debian"},"web2",{"os":"Debian"}]`)
	expectJSON(t, grainsOf("webops", "site:dc"), `["db1",null,"web1",{"site:dc":"ams"},"web2",{"site:dc":"ams"}]`)
	expectJSON(t, grainsOf("pinger"), `["web1",null,"web2",null]`)
	for _, id := range []string{"db1", "ghost", "web*", "../minions/web1"} {
		if _, err := h.Minion(t.Context(), h.as("pinger"), id, nil); !errors.Is(err, api.NotFound) {
			t.Errorf("%s: %v", id, err)
		}
	}
	_, err := h.Minions(t.Context(), h.as("admin"), fleet.Filter{}, nil, fleet.Page{Limit: 1, Cursor: "web1"})
	if !errors.Is(err, api.InvalidRequest) {
		t.Errorf("a made-up cursor gives %v", err)
	}
}

func TestCountsRevealNothingHidden(t *testing.T) {
	h := newHarness(t, "")
	count := func(user, grain string, limit int) []any {
		stats, err := h.Stats(t.Context(), h.as(user), fleet.Filter{}, grain, limit)
		check(t, err)
		return []any{stats.Total, stats.Grain}
	}
	expectJSON(t, count("admin", "roles", 2),
		`[4,{"name":"roles","values":[{"value":"base","count":3},{"value":"we","count":2}],"distinct":3,"absent":0,`+
			`"unknown":1}]`)
	expectJSON(t, count("admin", "nope", 2), `[4,{"name":"nope","values":[],"distinct":0,"absent":3,"unknown":1}]`)
	expectJSON(t, count("webops", "os", 9),
		`[3,{"name":"os","values":[{"value":"Debian","count":2}],"distinct":1,"absent":0,"unknown":1}]`)
	expectJSON(t, count("viewer", "", 9), `[0,null]`)
}

func TestFunctionsAreCachedAndCutToTheCaller(t *testing.T) {
	h := newHarness(t, "")
	h.answer = func(call link.Call) (any, error) {
		switch {
		case call.Fun == "slsutil.renderer":
			return value.NewMap("pkg.install",
				value.NewMap("args", []any{"name", "refresh"}, "defaults", []any{"False"}, "kwargs", true)), nil
		case call.Arg[0] == "[g-p]*":
			return value.NewMap("pkg.install", "\n    Install.\n\n        salt '*' pkg.install\n    ",
				"pkg.remove", nil), nil
		case call.Arg[0] == "[a-f]*":
			return value.NewMap("cmd.run", "Run."), nil
		}
		return value.NewMap("test.ping", "Ping."), nil
	}
	list := func(user, minion, prefix string) (items []api.Function, names []string) {
		found, err := h.Functions(t.Context(), h.as(user),
			fleet.FunctionFilter{Kind: api.KindLocal, Minion: minion, Prefix: prefix}, wholePage)
		check(t, err)
		for _, f := range found.Items {
			names = append(names, f.Name)
		}
		return found.Items, names
	}
	items, _ := list("admin", "web1", "pkg.")
	expectJSON(t, items,
		`[{"name":"pkg.install","kind":"local","signature":"(name, refresh=False, **kwargs)","doc":"Install.\n\n`+
			`    salt '*' pkg.install"},`+
			`{"name":"pkg.remove","kind":"local","signature":null,"doc":null}]`)
	h.asked()
	for asked, want := range map[[2]string]string{
		{"webops", ""}: `["pkg.install","test.ping"]`, {"webops", "web1"}: `["pkg.install"]`, {"viewer", ""}: `null`,
	} {
		_, names := list(asked[0], asked[1], "")
		expectJSON(t, names, want)
	}
	expectJSON(t, h.asked(), `null`)
}

func TestGrainNamesComeOnlyFromReadableGrains(t *testing.T) {
	h := newHarness(t, "")
	for _, c := range []struct{ user, under, want string }{
		{"admin", "", `[{"name":"os","minions":3},{"name":"roles","minions":3},{"name":"site","minions":3}]`},
		{"webops", "site", `[{"name":"dc","minions":2}]`},
		{"admin", "roles", `[]`},
		{"pinger", "", `[]`},
		{"viewer", "", `[]`},
	} {
		list, err := h.GrainNames(t.Context(), h.as(c.user), c.under, wholePage)
		check(t, err)
		expectJSON(t, list.Items, c.want)
	}
}

func TestAPreviewTellsOfSyndics(t *testing.T) {
	for settings, want := range map[string]bool{"": false, "order_masters: true": true} {
		h := newHarness(t, settings)
		if p, err := h.Preview(t.Context(), h.as("admin"), compound("web*")); err != nil || p.Syndics != want {
			t.Errorf("with %q: %v, %v", settings, p.Syndics, err)
		}
	}
}
