//go:build salt

package integration_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestARunnerIsJudgedByItsMinionsResults(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 2, MasterConfig: fmt.Sprintf("timeout: 2\ngather_job_timeout: %d", gatherSeconds()),
		Files: map[string]string{
			"srv/salt/good.sls": "good: test.succeed_with_changes",
			"srv/salt/bad.sls":  "bad: test.fail_without_changes",
			"srv/salt/orch.sls": "step: {salt.runner: [name: salt.execute, tgt: web1, " +
				"kwarg: {fun: state.apply, arg: [bad]}]}",
		},
	})
	c := jobsAs(t, l, "admin")
	lab.Check(t, l.StopMinion("db1"))
	// Older clients give false for a minion that is silent, as they do for one that answers false.
	silence := func(value json.RawMessage) string {
		if string(value) == `{"db1":false}` {
			return "unknown"
		}
		return "failed no_return"
	}
	for _, run := range []struct{ fun, arg, kwarg, want string }{
		{"salt.execute", `"web1", "state.apply", ["good"]`, ``, "succeeded"},
		{"salt.execute", `"web1", "state.apply", ["bad"]`, ``, "failed state_failed"},
		{"salt.execute", ``, `"tgt": "web1", "fun": "state.sls", "arg": ["absent"]`, "failed render_error"},
		{"salt.execute", `"web1", "test.ping"`, ``, "succeeded"},
		{"salt.execute", `"web1", "no.such"`, ``, "failed unknown_function"},
		{"salt.execute", `"nobody", "test.ping"`, ``, "failed no_return"},
		{"salt.execute", `"web1", "cmd.run", ["exit 3"]`, ``, "unknown"},
		{"salt.execute", `"web1", "cmd.run", ["exit 3"]`, `"full_return": true`, "failed retcode"},
		{"salt.execute", `"web1", "cmd.run", ["true"]`, `"full_return": true`, "succeeded"},
		{"salt.execute", `"db1", "test.ping"`, ``, "silence"},
		{"mine.update", `"db1"`, ``, "silence"},
		{"survey.hash", `"web1", "state.apply", "good"`, ``, "succeeded"},
		{"survey.hash", `"web1", "state.apply", "bad"`, ``, "failed state_failed"},
		{"salt.cmd", `"test.ping"`, ``, "succeeded"},
		{"salt.cmd", `"no.such"`, ``, "failed unknown_function"},
		{"salt.cmd", `"cmd.run", "/bin/false"`, ``, "failed retcode"},
		{"salt.cmd", `"state.single", "test.fail_without_changes", "x"`, ``, "failed state_failed"},
		{"state.orchestrate", `"orch"`, ``, "failed state_failed"},
	} {
		started := c.submit(`{"kind": "runner", "fun": %q, "arg": [%s], "kwarg": {%s}}`, run.fun, run.arg, run.kwarg)
		job := c.ended(started.JID)
		result := c.returns(job.JID)[0]
		got := string(job.Status)
		if result.Error != nil {
			got += " " + string(result.Error.Kind)
		}
		if run.want == "silence" {
			run.want = silence(result.Value)
		}
		if got != run.want {
			t.Errorf("%+v: got %q for %.600s", run, got, result.Value)
		}
	}
}
