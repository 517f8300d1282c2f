package target_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func minionWith(id, os, env, role string) target.Minion {
	return target.Minion{
		ID: id, Cached: true, Pillar: value.NewMap("tier", "gold"),
		Grains: value.NewMap("os", os, "env", env, "roles", []any{role, "base"}, "osrelease", "12",
			"ipv4", []any{"10.0.0.1"}, "site", value.NewMap("dc", "ams")),
	}
}

var smallFleet = target.Fleet{
	Minions: []target.Minion{
		minionWith("cache1.example.com", "Red Hat", "prod", "cache"), minionWith("db1", "Rocky", "prod", "db"),
		{ID: "new1"}, minionWith("web1", "Debian", "prod", "web"), minionWith("web2", "Debian", "staging", "web"),
	},
	Resources: []target.Resource{{ID: "switch1", Type: "ssh", Minion: "web1", Grains: value.NewMap("ports", "48")}},
}

func unmatched(t *target.Target, fleet target.Fleet) []api.TargetWarning {
	return t.Unmatched(fleet, target.Audience{Shown: func() target.Fleet { return fleet }})
}

func TestATermThatMatchesNobodyIsWarnedOf(t *testing.T) {
	for _, c := range []struct{ tgtType, tgt, at, says, fix string }{
		{"compound", "web* and not G@env:prd", "G@env:prd", "`not` leaves nobody out", "web* and not G@env:prod"},
		{"compound", "not ( db1 or wbe* )", "wbe*", "`not` leaves nobody out", "not ( db1 or web* )"},
		{"compound", "not ( db1 and not wbe* )", "wbe*", "no minion; the nearest", "not ( db1 and not web* )"},
		{"compound", "G@role:db", "G@role:db", "nearest key is `roles`", "G@roles:db"},
		{"compound", "G@OS:Debian", "G@OS:Debian", "(1 could not be checked)", "G@os:Debian"},
		{"compound", "G@roles:cahce", "G@roles:cahce", "nearest value is `cache`", "G@roles:cache"},
		{"compound", "G|@site|cd|ams", "G|@site|cd|ams", "nearest key is `dc`", "G|@site|dc|ams"},
		{"compound", "G@os:RedHat", "G@os:RedHat", "nearest value is `Red Hat`", "G@os:Red?Hat"},
		{"compound", "G@os:Debain*", "G@os:Debain*", "`Debian*`", "G@os:Debian*"},
		{"compound", "G@env:production", "G@env:production", "values are `prod`, `staging`", ""},
		{"compound", "G@osrelease:13", "G@osrelease:13", "nearest value is `12`", ""},
		{"compound", "G@nope:x", "G@nope:x", "none has the key `nope`", ""},
		{"compound", "G@tier:gold", "G@tier:gold", "of type pillar", "I@tier:gold"},
		{"compound", "I@tier:glod", "I@tier:glod", "nearest value is `gold`", "I@tier:gold"},
		{"compound", `E@wbe\d`, `E@wbe\d`, "matches no minion", `E@web\d`},
		{"compound", "not L@web1,dbb1", "dbb1", "nearest id is `db1`", "not L@web1,db1"},
		{"compound", "not ok-either", "ok-either", "a nodegroup of that name", "not ( N@ok-either )"},
		{"compound", "db1 or N@ok-ids", "N@ok-ids", "in nodegroup \"ok-ids\": `db3` is the id of no minion", ""},
		{"compound", "S@10.1.0.0/16", "S@10.1.0.0/16", "matches no minion", ""},
		{"compound", "T@shh", "T@shh", "no resource; the nearest resource is `ssh`", ""},
		{"list", "db1,,web7", "web7", "nearest id is `web1`", ""},
		{"glob", "lb1", "lb1", "nearest id is `db1`", ""},
		{"glob", "cache1", "cache1", "nearest id", "cache1.example.com"},
		{"glob", "*.exmaple.com", "*.exmaple.com", "nearest pattern", "*.example.com"},
		{"glob", "web.*", "web.*", "of type pcre", "web.*"},
	} {
		warnings := unmatched(mustParse(t, target.Spec{Tgt: c.tgt, Type: c.tgtType}), smallFleet)
		if len(warnings) != 1 {
			t.Errorf("%q: %+v", c.tgt, warnings)
			continue
		}
		w := warnings[0]
		if c.tgt[w.Position:][:w.Length] != c.at || !strings.Contains(w.Message, c.says) || orEmpty(w.Fix) != c.fix {
			t.Errorf("%q: %+v, with the fix %q", c.tgt, w, orEmpty(w.Fix))
		}
	}
}

func TestNoTermIsWarnedOfTwiceOrOnAGuess(t *testing.T) {
	for _, tgt := range []string{
		"web* and not G@env:prod", "T@ssh and M@web1", "switch1 or L@switch1 or G@ports:48", "G@site:dc:a*",
		"G@osrelease:<13", "(web1 or db1)", "R@%web", "not S@10.0.0.999",
	} {
		if got := unmatched(mustParse(t, target.Spec{Tgt: tgt, Type: target.Compound}), smallFleet); len(got) > 0 {
			t.Errorf("%q: %+v", tgt, got)
		}
	}
	uncached := target.Fleet{Minions: []target.Minion{{ID: "new1"}}}
	if got := unmatched(mustParse(t, target.Spec{Tgt: "env:prd", Type: target.Grain}), uncached); len(got) > 0 {
		t.Errorf("without any data: %+v", got)
	}
}

func TestAGlobThatOnlyWindowsMatchesIsWarnedOf(t *testing.T) {
	fleet := target.Fleet{Minions: []target.Minion{
		{ID: "DB1", Grains: value.NewMap("kernel", "Linux")}, {ID: "WEB1", Grains: value.NewMap("kernel", "Windows")},
	}}
	for tgt, want := range map[string]int{"web*": 1, "not Web1": 1, "WEB*": 0, "db*": 0, "L@web1": 0} {
		selection, err := mustParse(t, target.Spec{Tgt: tgt, Type: target.Compound}).Select(fleet)
		if len(selection.Warnings) != want || err != nil {
			t.Errorf("%q: %+v, %v", tgt, selection.Warnings, err)
		}
	}
}
