package target_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func minionOf(id, saltversion string) target.Minion {
	grains := value.NewMap("saltversion", saltversion, "ip_interfaces", value.NewMap("lo", []any{"127.0.0.1"}))
	return target.Minion{ID: id, Grains: grains, Pillar: value.NewMap(), Cached: true}
}

// mixed has minions of several releases, of which web1 and web2 manage resources.
var mixed = target.Fleet{
	Minions: []target.Minion{
		minionOf("db1", "3007.8"), minionOf("db2", "custom"), minionOf("web1", "3008.7"), minionOf("web2", "3008.7"),
	},
	Resources: []target.Resource{
		{ID: "orphan", Type: "ssh", Minion: "gone", Grains: value.NewMap()},
		{ID: "sw1", Type: "ssh", Minion: "web1", Grains: value.NewMap("os", "Junos", "resource_id", "sw1")},
		{ID: "twice", Type: "ssh", Minion: "web2", Grains: value.NewMap()},
		{ID: "twice", Type: "vm", Minion: "web2", Grains: value.NewMap()},
	},
}

// describe gives the matched, undetermined and only expected ids, and the codes of the warnings.
func describe(t *testing.T, version string, fleet target.Fleet, tgtType, tgt string) string {
	t.Helper()
	parsed, err := target.Parse(target.Spec{Tgt: tgt, Type: tgtType}, settingsOf(t, version))
	if err != nil {
		t.Fatalf("%q: %v", tgt, err)
	}
	s, err := parsed.Select(fleet)
	if err != nil {
		t.Fatalf("%q: %v", tgt, err)
	}
	var codes []string
	for _, warning := range append(parsed.Warnings, s.Warnings...) {
		codes = append(codes, warning.Code)
	}
	return fmt.Sprint(s.Matched, s.Undetermined, s.ExpectedOnly, codes)
}

func TestEachMinionDecidesByItsOwnRelease(t *testing.T) {
	fleet := target.Fleet{Minions: mixed.Minions}
	for _, c := range []struct{ master, tgt, want string }{
		{"3008.7", "G@ip_interfaces:l*", "[db2 web1 web2] [] [db1] []"},
		{"3007.8", "G@ip_interfaces:l*", "[web1 web2] [] [] []"},
		{"3008.7", "M@db1 or M@web1", "[web1] [] [db1] [old_minions]"},
		{"3008.7", "db* and not M@db1", "[db1 db2] [] [] [old_minions]"},
		{"3007.17", "db* and not T@ssh", "[db1 db2] [] [] [needs_resources]"},
	} {
		if got := describe(t, c.master, fleet, target.Compound, c.tgt); got != c.want {
			t.Errorf("%q on %s: got %s, want %s", c.tgt, c.master, got, c.want)
		}
	}
}

func TestResourcesThatATargetReaches(t *testing.T) {
	fleet := target.Fleet{Minions: mixed.Minions[2:], Resources: mixed.Resources}
	for _, c := range []struct{ tgtType, tgt, want string }{
		{"glob", "web1*", "[web1 sw1] [] [] []"},
		{"glob", "web1", "[web1] [] [] []"},
		{"glob", "s*", "[sw1] [] [] []"},
		{"glob", "web1,web2", "[] [] [web1 web2] [list_as_glob]"},
		{"grain", "os:junos", "[sw1] [] [] []"},
		{"list", "sw1,twice", "[sw1] [] [twice] []"},
		{"compound", "web1*", "[web1] [] [] []"},
		{"compound", "M@web1", "[web1] [] [] []"},
		{"compound", "M@web1 and T@ssh", "[sw1] [] [] []"},
		{"compound", "T@ssh", "[sw1 twice] [] [orphan] []"},
		{"compound", "T@ssh:typo", "[] [] [typo] []"},
		{"compound", "not web2", "[web1 sw1] [] [orphan twice] []"},
	} {
		if got := describe(t, "3008.7", fleet, c.tgtType, c.tgt); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.tgtType, c.tgt, got, c.want)
		}
	}
}

func TestEarlyMinionRunsAnyWildcardOnAllItsResources(t *testing.T) {
	fleet := target.Fleet{
		Minions:   []target.Minion{minionOf("db1", "3008.7"), minionOf("web1", "3008.6")},
		Resources: mixed.Resources[1:2],
	}
	if got := describe(t, "3008.7", fleet, target.Glob, "db*"); got != "[db1 sw1] [] [] []" {
		t.Errorf("got %s", got)
	}
}

func TestResourceOfUnknownMinionOrTypeIsUndetermined(t *testing.T) {
	fleet := target.Fleet{Minions: mixed.Minions[2:3], Resources: []target.Resource{{ID: "sw1"}}}
	for _, c := range []struct{ tgtType, tgt, want string }{
		{"glob", "web*", "[web1] [sw1] [] []"},
		{"glob", "sw*", "[sw1] [] [] []"},
		{"compound", "T@ssh", "[] [sw1] [] []"},
	} {
		if got := describe(t, "3008.7", fleet, c.tgtType, c.tgt); got != c.want {
			t.Errorf("%q: got %s, want %s", c.tgt, got, c.want)
		}
	}
}
