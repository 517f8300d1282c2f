package acl_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzRules(f *testing.F) {
	f.Add(`{ann: ['test.*', '@jobs', {'web* and G@a:b': [{cmd.run: {args: ['ls.*', ~], kwargs: {cwd: /}}}]}], `+
		`'ops%': ['.*']}`, "ann", "cmd.run")
	f.Add(`{'*': [{'@runner': [jobs.*]}, '@wheel']}`, "a.n+", "jobs.active")
	f.Fuzz(func(t *testing.T, rules, name, fun string) {
		entries, err := saltyaml.Parse([]byte(rules))
		if err != nil {
			return
		}
		settings := value.NewMap("external_auth", value.NewMap("pam", entries))
		call, web1 := link.Call{Fun: fun, Arg: []any{"ls"}, Kwarg: value.NewMap("cwd", "/")}, target.Minion{ID: "web1"}
		allows := func(r *acl.Rights) bool { return r.Local(call).Has(web1) || r.Runner(call) || r.Wheel(call) }
		rights := acl.For(settings, release.Newest, link.Token{Name: name, Eauth: "pam", Groups: []string{"ops"}})
		if allows(rights) && len(rights.List()) == 0 {
			t.Error("a call is allowed without a rule")
		}
		other := acl.For(settings, release.Newest, link.Token{Name: name, Eauth: "ldap"})
		if allows(other) || other.ReadsAllJobs() {
			t.Error("the rules of one eauth gave rights under another")
		}
	})
}
