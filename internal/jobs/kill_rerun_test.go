package jobs_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// The master expects an answer from minions that it knows nothing of, and those that the target excludes stay silent.
func TestARerunLeavesAloneMinionsThatTheTargetExcludes(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	r.Inventory = target.Fleet{Minions: []target.Minion{
		{ID: "db1", Grains: value.NewMap("role", "db")}, {ID: "new1"},
		{ID: "web1"}, {ID: "web2", Grains: value.NewMap("role", "web")},
	}}
	for _, c := range []struct{ tgt, tgtType, all, silent string }{
		{"role:web", target.Grain, "web1 web2", "web2"},
		{"* and not db1", target.Compound, "new1 web1 web2", "new1 web2"},
		{"G@role:front", target.Compound, "web1", ""},
		{"*", target.Glob, "db1 new1 web1 web2", "db1 new1 web2"},
	} {
		jid := r.NewJID()
		r.Fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", c.tgt, "tgt_type", c.tgtType,
			"user", "admin", "minions", []any{"db1", "new1", "web1", "web2"})
		r.Answer(jid, "web1", true)
		r.Eventually(jid, "incomplete db1:no_response new1:no_response web1:succeeded web2:no_response")
		for scope, want := range map[api.RerunScope]string{api.RerunAll: c.all, api.RerunSilent: c.silent} {
			again, err := r.RerunRequest(t.Context(), r.Admin, jid, scope)
			if got := strings.Join(value.Strings(again.Target.Tgt), " "); got != want ||
				errors.Is(err, api.Conflict) != (want == "") {
				t.Errorf("%s of %q goes to %q, want %q; the error is %v", scope, c.tgt, got, want, err)
			}
		}
	}
}
