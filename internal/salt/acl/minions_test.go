package acl_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestRulesAreReadAsTheMastersReleaseDoes(t *testing.T) {
	older := release.Release{Series: 3007, Patch: 8}
	grains := value.NewMap("saltversion", "3006.16", "teams", value.NewMap("shop", true))
	fleet := target.Fleet{
		Minions:   []target.Minion{{ID: "new1"}, {ID: "web1", Cached: true, Grains: grains}},
		Resources: []target.Resource{{ID: "sw1", Type: "ssh", Minion: "web1", Grains: value.NewMap()}},
	}
	for _, c := range []struct {
		salt       release.Release
		rule, more string
		// want says whether the rule has web1, covers new1, and has sw1.
		want string
	}{
		{release.Newest, "G@teams:s*", "", "true false false"},
		{older, "G@teams:s*", "", "false true false"},
		{release.Newest, "web*,new*", "", "true true false"},
		{older, "web*,new*", "", "false false false"},
		{release.Newest, "T@ssh and M@web1", "", "false false true"},
		{release.Newest, "web*", "minion_data_cache: false", "false false false"},
	} {
		opts := settings(t, "external_auth: {pam: {ann: [{'"+c.rule+"': [test.ping]}]}}\n"+c.more)
		sees := acl.For(opts, c.salt, link.Token{Name: "ann", Eauth: "pam"}).Sees()
		got := fmt.Sprint(sees.Has(fleet.Minions[1]), sees.Covers(fleet, []string{"new1"}), sees.HasResource(fleet, "sw1"))
		if got != c.want {
			t.Errorf("%q on %s: got %s, want %s", c.rule, c.salt, got, c.want)
		}
	}
}
