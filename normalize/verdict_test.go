package normalize_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Results of one state, to stand in a return.
var states = strings.NewReplacer(
	"OK", `"test_|-a_|-a_|-nop": {"result": true, "changes": {}, "__run_num__": 2}`,
	"CHANGED", `"file_|-b_|-/b_|-managed": {"result": true, "changes": {"diff": "x"}, "__run_num__": 1}`,
	"PENDING", `"pkg_|-c_|-c_|-installed": {"result": null, "__run_num__": 3}`,
	"BROKEN", `"cmd_|-d_|-d_|-run": {"result": false, "comment": ["no", "way"], "__run_num__": 0}`,
)

// judge describes an answer in short: its status, then its error, states, compliance and truncation, where it has them.
func judge(t *testing.T, answer string) string {
	data := parseMap(t, states.Replace(answer))
	tag := "salt/run/" + jid + "/ret"
	if fun := data.Text("fun"); !strings.HasPrefix(fun, "runner.") && !strings.HasPrefix(fun, "wheel.") {
		tag = "salt/job/" + jid + "/ret/web1"
		data.Set("id", "web1")
	}
	record, ok := normalize.FromEvent(tag, data)
	if !ok {
		t.Fatal("no record")
	}
	ret := normalize.Describe(record.Load, record.Returns[0])
	words := []any{ret.Status}
	if ret.Error != nil {
		words = append(words, ret.Error.Kind)
	}
	for _, state := range ret.States {
		words = append(words, state.Status)
	}
	if compliance := normalize.Judge(record.Load, record.Returns[0]).Compliance; compliance != "" {
		words = append(words, "highstate:"+compliance)
	}
	if ret.Truncated {
		words = append(words, "truncated")
	}
	return strings.TrimSpace(fmt.Sprintln(words...))
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ name, answer, want string }{
		{"false is a value", `{"fun": "test.false", "return": false, "retcode": 0, "success": true}`, "succeeded"},
		{
			"retcode against the flag",
			`{"fun": "cmd.run", "return": "", "retcode": 3, "success": true}`, "failed retcode",
		},
		{
			"flag against the retcode",
			`{"fun": "cmd.run", "return": "", "retcode": 0, "success": false}`, "failed retcode",
		},
		{"flags as text", `{"fun": "cmd.run", "return": "", "retcode": "3", "success": true}`, "failed retcode"},
		{"a flag as a number", `{"fun": "cmd.run", "return": "", "success": 0}`, "failed retcode"},
		{
			"a retcode in the value alone",
			`{"fun": "a.b", "return": {"stderr": "no route", "retcode": 255}}`, "failed retcode",
		},
		{"neither", `{"fun": "cmd.run", "return": "fine"}`, "unknown"},
		{"the flag alone", `{"fun": "cmd.run", "return": "", "success": true, "user": "ann"}`, "succeeded"},
		{
			"the flag alone, which a schedule always sets",
			`{"fun": "cmd.run", "return": "", "success": true}`, "unknown",
		},
		{
			"a scheduled function's own result",
			`{"fun": "a.b", "return": {"result": false}, "retcode": 0, "success": true}`, "failed retcode",
		},
		{
			"an ignored retcode",
			`{"fun": "cmd.run_all", "return": {"retcode": 1}, "retcode": 0, "success": true}`, "succeeded",
		},
		{
			"output that looks like an error",
			`{"fun": "test.echo", "return": "'test.echo' is not available.", "retcode": 0}`, "succeeded",
		},
		{
			"a command's own traceback",
			`{"fun": "cmd.run", "return": "Traceback (most recent call last):\n x\nE", "retcode": 1}`, "failed retcode",
		},
		{
			"no such function, without flags",
			`{"fun": "a.b", "return": "'a.b' is not available."}`, "failed unknown_function",
		},
		{
			"a module that did not load",
			`{"fun": "a.b", "return": "'a' __virtual__ returned False: no", "retcode": 1}`, "failed unknown_function",
		},
		{
			"half a name",
			`{"fun": "test.pi", "return": {"test.ping": "doc", "test.pi": "'test.pi' is not available."}, ` +
				`"retcode": 1}`,
			"failed unknown_function",
		},
		{
			"wrong arguments", `{"fun": "a.b", "return": "Passed invalid arguments to a.b: x\ndoc", "retcode": 1}`,
			"failed invalid_arguments",
		},
		{
			"a raise",
			`{"fun": "a.b", "return": "The minion function caused an exception: ` +
				`Traceback (most recent call last):\n x\nE"}`,
			"failed exception",
		},
		{"a module's error", `{"fun": "pkg.install", "return": "ERROR: no", "retcode": 1}`, "failed exception"},

		{"states in run order", `{"fun": "state.sls", "return": {OK, CHANGED}, "retcode": 0}`, "succeeded changed ok"},
		{"states without flags", `{"fun": "state.sls", "return": {OK}}`, "succeeded ok"},
		{
			"a failure that onfail dealt with",
			`{"fun": "state.sls", "return": {OK, BROKEN}, "retcode": 0, "success": true}`,
			"failed state_failed failed ok",
		},
		{
			"states from a custom function",
			`{"fun": "deploy.all", "return": {BROKEN}, "retcode": 0}`, "failed state_failed failed",
		},
		{
			"changes in a dry run",
			`{"fun": "state.sls", "fun_args": ["x", "test=True"], "return": {CHANGED}, "retcode": 0}`,
			"succeeded would_change",
		},
		{
			"test=False", `{"fun": "state.sls", "fun_args": ["x", "test=False"], "return": {CHANGED}, "retcode": 0}`,
			"succeeded changed",
		},
		{
			"a render error with retcode 0",
			`{"fun": "state.sls", "return": ["No matching sls"], "retcode": 0, "success": true}`, "failed render_error",
		},
		{"a list that is no error", `{"fun": "state.show_states", "return": ["a"], "retcode": 0}`, "succeeded"},
		{
			"an unreadable state without flags",
			`{"fun": "state.sls", "return": {OK, "a_|-b_|-c_|-d": "VALUE_TRIMMED"}}`, "unknown ok truncated",
		},

		{
			"a highstate that mended", `{"fun": "state.apply", "fun_args": [], "return": {CHANGED}, "retcode": 0}`,
			"succeeded changed highstate:compliant",
		},
		{
			"a highstate's dry run", `{"fun": "state.test", "fun_args": [], "return": {OK, PENDING}, "retcode": 0}`,
			"succeeded ok would_change highstate:drifted",
		},
		{
			"a failed highstate",
			`{"fun": "state.highstate", "fun_args": [], "return": ["Pillar failed"], "retcode": 5}`,
			"failed render_error highstate:failed",
		},
		{
			"mods by name", `{"fun": "state.apply", "fun_args": ["mods=web"], "return": {OK}, "retcode": 0}`,
			"succeeded ok",
		},
		{
			"other keywords", `{"fun": "state.apply", "fun_args": ["queue=True"], "return": {OK}, "retcode": 0}`,
			"succeeded ok highstate:compliant",
		},
		{"lost arguments", `{"fun": "state.apply", "return": {OK}, "retcode": 0}`, "succeeded ok"},
		{
			"a mock run", `{"fun": "state.highstate", "fun_args": ["mock=True"], "return": {OK}, "retcode": 0}`,
			"succeeded ok",
		},
		{
			"a trimmed highstate", `{"fun": "state.highstate", "return": "VALUE_TRIMMED", "retcode": 0}`,
			"succeeded truncated",
		},
		{
			"a busy minion",
			`{"fun": "state.highstate", "return": ["The function \"state.apply\" is running as PID 1"], "retcode": 1}`,
			"failed busy",
		},
		{
			"disabled states",
			`{"fun": "state.highstate", "return": {"name": "disabled", "result": "False", "comment": "Disabled"}, ` +
				`"fun_args": [], "retcode": 0, "success": true}`,
			"failed retcode highstate:failed",
		},

		{
			"several, all good",
			`{"fun": ["a.b", "c.d"], "return": {"a.b": 1, "c.d": 2}, "retcode": {"a.b": 0, "c.d": 0}}`, "succeeded",
		},
		{
			"several, in order",
			`{"fun": ["a.b", "state.sls"], "return": [1, {BROKEN}], "retcode": [0, 2], "success": [true, false]}`,
			"failed state_failed failed",
		},
		{
			"one twice, whose first result is lost",
			`{"fun": ["a.b", "a.b"], "return": {"a.b": 2}, "retcode": {"a.b": 0}, "success": {"a.b": true}}`, "unknown",
		},
		{
			"one twice, failing last",
			`{"fun": ["a.b", "a.b"], "return": {"a.b": 2}, "retcode": {"a.b": 1}}`, "failed retcode",
		},
		{"one twice, in order", `{"fun": ["a.b", "a.b"], "return": [1, 2], "retcode": [0, 0]}`, "succeeded"},
		{"several, one untold", `{"fun": ["a.b", "c.d"], "return": {"a.b": 1}, "retcode": {"a.b": 0}}`, "unknown"},

		{
			"a runner's wrong arguments",
			`{"fun": "runner.a.b", "return": "\nPassed invalid arguments: x\n\nUsage:\n", "success": true}`,
			"failed invalid_arguments",
		},
		{
			"the same from a minion",
			`{"fun": "saltutil.runner", "return": "\nPassed invalid arguments: x", "retcode": 0}`,
			"failed invalid_arguments",
		},
		{
			"no such runner",
			`{"fun": "runner.a.b", "return": "Exception occurred in runner a.b: ` +
				`Traceback (most recent call last):\n x\nCommandExecutionError: 'a.b' is not available.\n", ` +
				`"success": false}`,
			"failed unknown_function",
		},
		{
			"no such function in salt.cmd",
			`{"fun": "runner.salt.cmd", "fun_args": ["a.b"], "return": "'a.b' is not available.", "success": true}`,
			"failed unknown_function",
		},
		{
			"a runner's own retcode",
			`{"fun": "runner.a.b", "return": {"retcode": 2}, "success": true}`, "failed retcode",
		},
		{
			"a wheel function that raised",
			`{"fun": "wheel.a.b", "return": "Exception occurred in wheel a.b: KeyError: x", "success": false}`,
			"failed exception",
		},
		{
			"an orchestration's render error",
			`{"fun": "runner.state.orch", "return": {"data": {"m": ["bad"]}, "retcode": 1}, "success": false}`,
			"failed render_error",
		},
		{
			"a failed step", `{"fun": "runner.state.orch", "return": {"data": {"m": {BROKEN}}}, "success": true}`,
			"failed state_failed failed",
		},
		{
			"a single step", `{"fun": "runner.state.orchestrate_single", "return": {"m": {BROKEN}}, "success": true}`,
			"failed state_failed failed",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := judge(t, c.answer); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestJobStatus(t *testing.T) {
	for want, all := range map[api.JobStatus][]api.JobCounts{
		api.JobRunning:    {{Failed: 1, Pending: 1}},
		api.JobFailed:     {{Failed: 1, NoResponse: 1, Unknown: 1}},
		api.JobIncomplete: {{Expected: new(3), Succeeded: 1, NoResponse: 1, Unknown: 1}},
		api.JobUnknown:    {{Succeeded: 3}, {Expected: new(0)}, {Expected: new(2), Succeeded: 1, Unknown: 1}},
		api.JobSucceeded:  {{Expected: new(2), Succeeded: 2}},
	} {
		for _, counts := range all {
			if got := normalize.JobStatus(counts); got != want {
				t.Errorf("%+v is %s, want %s", counts, got, want)
			}
		}
	}
}

// checkProperty draws the same cases in every run, unless -rapid.seed chooses others.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		testkit.Check(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

// anyValue draws values from the words that the verdicts look for.
func anyValue(depth int) *rapid.Generator[any] {
	words := rapid.SampledFrom([]any{
		"result", "data", "retcode", "a_|-b_|-c_|-d", "changes", "a.b", "__kwarg__", "return", "x",
	})
	scalars := rapid.OneOf(words, rapid.SampledFrom([]any{
		nil, true, false, int64(0), int64(2), 1.5, []byte{255}, "é'\"\\\n\x00\U0001F680",
	}))
	if depth == 0 {
		return scalars
	}
	items := rapid.SliceOfN(anyValue(depth-1), 0, 3)
	return rapid.OneOf(scalars, items.AsAny(), rapid.Custom(func(t *rapid.T) any {
		m := value.NewMap()
		for _, item := range items.Draw(t, "values") {
			m.Set(words.Draw(t, "key"), item)
		}
		return m
	}))
}

func TestASignOfFailureIsNeverASuccess(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		load := normalize.Load{
			Kind: api.KindLocal, Fun: []string{rapid.SampledFrom([]string{"a.b", "state.apply"}).Draw(t, "fun")},
		}
		load.Arg, _ = anyValue(2).Draw(t, "arg").([]any)
		ret := normalize.Return{
			Value: anyValue(3).Draw(t, "value"), Retcode: anyValue(0).Draw(t, "retcode"),
			Success: anyValue(0).Draw(t, "success"),
		}
		got := normalize.Describe(load, ret)
		bad := ret.Retcode == int64(2) || value.Equal(ret.Success, false)
		for _, state := range got.States {
			bad = bad || state.Status == api.StateFailed
		}
		if bad && got.Status != api.ReturnFailed || (got.Status == api.ReturnFailed) != (got.Error != nil) {
			t.Fatalf("got %+v", got)
		}
	})
}
