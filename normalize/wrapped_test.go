package normalize_test

import (
	"fmt"
	"testing"
)

func TestARunnerIsJudgedByTheResultsThatItHandsOn(t *testing.T) {
	const silent = `"Minion did not return. [No response]\nThe minions may not have all finished"`
	for _, c := range []struct{ name, fun, args, result, want string }{
		{"states that held", "salt.execute", `"*", "state.apply"`, `{"a": {OK}, "b": {CHANGED}}`, "succeeded"},
		{"a failed state", "salt.execute", `"*", "state.apply"`, `{"a": {OK}, "b": {BROKEN}}`, "failed state_failed"},
		{"by keyword", "salt.execute", `{"tgt": "*", "fun": "state.sls"}`, `{"a": ["No sls"]}`, "failed render_error"},
		{"a list that is no error", "salt.execute", `"*", "sys.list_modules"`, `{"a": ["cp"]}`, "succeeded"},
		{"a ping", "salt.execute", `"*", "test.ping"`, `{"a": true}`, "succeeded"},
		{"a silent minion", "salt.execute", `"*", "test.ping"`, `{"a": true, "b": ` + silent + `}`, "failed no_return"},
		{"false, which may be silence", "salt.execute", `"*", "test.ping"`, `{"a": true, "b": false}`, "unknown"},
		{"nobody", "salt.execute", `"x", "test.ping"`, `{}`, "failed no_return"},
		{"no function", "salt.execute", `"*", "a.b"`, `{"a": "'a.b' is not available."}`, "failed unknown_function"},
		{"an error", "salt.execute", `"*", "pkg.install"`, `{"a": "ERROR: no"}`, "failed exception"},
		{"a false result", "salt.execute", `"*", "a.b"`, `{"a": {"result": false}}`, "failed retcode"},
		{"a command without its retcode", "salt.execute", `"*", "cmd.run"`, `{"a": ""}`, "unknown"},
		{"a command with it", "salt.execute", `"*", "cmd.run_all"`, `{"a": {"retcode": 0}}`, "succeeded"},
		{"a failed command", "salt.execute", `"*", "cmd.run_all"`, `{"a": {"retcode": 3}}`, "failed retcode"},
		{"a retcode as the value", "salt.execute", `"*", "cmd.retcode"`, `{"a": 3}`, "failed retcode"},
		{"full_return", "salt.execute", `"*", "cmd.run"`, `{"a": {"ret": "", "retcode": 0}}`, "succeeded"},
		{"full_return, failed", "salt.execute", `"*", "cmd.run"`, `{"a": {"ret": "", "retcode": 3}}`, "failed retcode"},
		{
			"full_return, silent", "salt.execute", `"*", "cmd.run"`,
			`{"a": {"out": "no_return", "ret": ` + silent + `, "retcode": 1}}`, "failed no_return",
		},
		{
			"several functions", "salt.execute", `"*", ["test.ping", "state.apply"]`,
			`{"a": {"test.ping": true, "state.apply": {BROKEN}}}`, "failed state_failed",
		},
		{"a trimmed result", "salt.execute", `"*", "state.apply"`, `{"a": "VALUE_TRIMMED"}`, "unknown truncated"},
		{"all trimmed", "salt.execute", `"*", "state.apply"`, `"VALUE_TRIMMED"`, "unknown truncated"},
		{"its own error", "salt.execute", ``, `"\nPassed invalid arguments: x"`, "failed invalid_arguments"},

		{"the mine", "mine.update", `"*"`, `{"a": true, "b": null}`, "succeeded"},
		{"the mine, silent", "mine.update", `"*"`, `{"a": ` + silent + `}`, "failed no_return"},
		{"a graph", "state.graph", `"x", "*"`, `{"a": "digraph {}"}`, "succeeded"},
		{"no graph", "state.graph_highstate", `"*"`, `{"a": ["No sls"]}`, "failed render_error"},
		{"ssh", "ssh.cmd", `"*", "cmd.run"`, `{"a": {"return": "", "retcode": 0}}`, "succeeded"},
		{"ssh, states", "ssh.cmd", `"*", "state.apply"`, `{"a": {"return": {BROKEN}}}`, "failed state_failed"},
		{"ssh, down", "ssh.cmd", `"*", "test.ping"`, `{"a": {"stderr": "no", "retcode": 255}}`, "failed retcode"},
		{"ssh, denied", "ssh.cmd", `"*", "test.ping"`, `{"a": "Permission denied"}`, "failed no_return"},
		{"a survey", "survey.hash", `"*", "test.ping"`, `[{"pool": ["a"], "result": "True"}]`, "succeeded"},
		{
			"a survey, silent", "survey.diff", `"*", "test.ping"`,
			`[{"pool": ["a"], "result": "True"}, {"pool": ["b"], "result": ` + silent + `}]`, "failed no_return",
		},
		{
			"a survey of states", "survey.hash", `"*", "state.apply"`,
			`[{"pool": ["a"], "result": "{'x': {'result': False}}"}]`, "failed state_failed",
		},
		{"keys", "manage.safe_accept", `"*"`, `[{"a": "aa:bb"}, {}]`, "succeeded"},
		{"keys that differ", "manage.safe_accept", `"*"`, `[{}, {"a": "does not match"}]`, "failed retcode"},
		{"a machine", "virt.start", `"vm"`, `"fail"`, "failed retcode"},
		{
			"a step that called salt.execute", "state.orch", `"x"`,
			`{"data": {"m": {"salt_|-go_|-salt.execute_|-runner": ` +
				`{"result": true, "changes": {"return": {"a": {BROKEN}}}}}}}`,
			"failed state_failed changed",
		},

		{"a lookup of a failure", "jobs.lookup_jid", `"1"`, `{"a": {BROKEN}}`, "succeeded"},
		{"a list of silent minions", "manage.down", ``, `["a"]`, "succeeded"},
	} {
		t.Run(c.name, func(t *testing.T) {
			answer := fmt.Sprintf(`{"fun": "runner.%s", "fun_args": [%s], "return": %s, "success": true}`,
				c.fun, c.args, c.result)
			if got := judge(t, answer); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAMinionThatCallsTheMasterIsJudgedByWhatItGot(t *testing.T) {
	for _, c := range []struct{ fun, args, result, want string }{
		{"saltutil.runner", `"state.orch", "mods=x"`, `{"data": {"m": {OK}}, "retcode": 0}`, "succeeded"},
		{"saltutil.runner", `"state.orch", "mods=x"`, `{"data": {"m": {BROKEN}}, "retcode": 1}`, "failed state_failed"},
		{"saltutil.runner", `"salt.execute", "fun=state.apply"`, `{"a": ["No sls"]}`, "failed render_error"},
		{"saltutil.runner", `"a.b"`, `{"fun": "runner.a.b", "return": 1, "success": false}`, "failed retcode"},
		{"saltutil.cmd", `"*", "cmd.run"`, `{"a": {"ret": "", "retcode": 0}}`, "succeeded"},
		{"saltutil.cmd", `"*", "cmd.run"`, `{"a": {"ret": "", "retcode": 1}}`, "failed retcode"},
	} {
		answer := fmt.Sprintf(`{"fun": %q, "fun_args": [%s], "return": %s, "retcode": 0}`, c.fun, c.args, c.result)
		if got := judge(t, answer); got != c.want {
			t.Errorf("%s: got %q, want %q", answer, got, c.want)
		}
	}
}
