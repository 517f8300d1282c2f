package integration_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestRunExitsByTheVerdict(t *testing.T) {
	l := lab.Shared(t)
	lab.Check(t, l.WriteFile("srv/salt/run/broken.sls",
		"bad:\n  test.fail_without_changes\nafter:\n  test.nop:\n    - require:\n      - test: bad\n"))
	password := []string{"SALTGATE_URL=" + l.Gateway.URL, "SALTGATE_USERNAME=admin", "SALTGATE_PASSWORD=admin"}
	for _, c := range []struct {
		args   []string
		status int
		want   []string
	}{
		{[]string{"*", "test.ping"}, 0, []string{"web1: succeeded\n    | true", "succeeded: 3 succeeded"}},
		{
			[]string{"--expr-form=grain", "role:db", "test.arg", "a,b", "n=[1, 2.0]"},
			0, []string{"on 1 minion", "db1:", `"a,b"`, "2.0"},
		},
		{
			[]string{"-C", "web* or db*", "test.echo", "\x1b[2Jx\n::error::y"},
			0, []string{"| \\x1b[2Jx\n    | ::error::y"},
		},
		{
			[]string{"web1", "state.apply", "run.broken"}, 1,
			[]string{"(1 failed, 1 skipped)", "failed: bad (test.fail_without_changes)\n        | Failure!"},
		},
		{
			[]string{"-L", "web1,ghost", "test.ping"}, 2,
			[]string{"ghost: no response", "incomplete: 1 succeeded, 1 silent"},
		},
		{[]string{"nobody*", "test.ping"}, 3, []string{"no_match"}},
		{[]string{"wbe*", "test.ping"}, 3, []string{"warning: `wbe*` matches no minion", "did you mean `web*`?"}},
		{
			[]string{"-C", "web* and not G@env:prd", "test.ping"}, 0,
			[]string{"warning: `G@env:prd` matches no minion", "did you mean `web* and not G@env:prod`?\njob "},
		},
		{[]string{"role:db", "test.ping"}, 3, []string{"did you mean `role:db` with --tgt-type=grain?"}},
		{[]string{"-C", "web* and", "test.ping"}, 1, []string{"invalid_target"}},
		{[]string{"-b", "2", "*", "test.true"}, 0, []string{"wave 2, job", "succeeded: 3 succeeded"}},
		{
			[]string{"-b", "1", "*", "cmd.run", "exit 3", "python_shell=True"},
			1, []string{"retcode 3", "not started: db1, web1"},
		},
		{[]string{"--pause=1s", "*", "test.true"}, 80, []string{"need --batch-size"}},
		{[]string{"-G", "-L", "*", "test.true"}, 80, []string{"can't be used together"}},
	} {
		printed, status := saltgate(t, password, append([]string{"run"}, c.args...)...)
		for _, want := range c.want {
			if status != c.status || !strings.Contains(printed, want) {
				t.Errorf("%q: want status %d and %q, got %d and\n%s", c.args, c.status, want, status, printed)
			}
		}
	}
	token := []string{"SALTGATE_TOKEN=" + l.Login(t, "webops").Token}
	printed, status := saltgate(t, token, "run", "--url", l.Gateway.URL, "db1", "test.ping")
	if status != 1 || !strings.Contains(printed, "forbidden") {
		t.Errorf("a denied job: status %d, %s", status, printed)
	}
}
