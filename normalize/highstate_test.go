package normalize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
)

func loadOf(t *testing.T, fun, args string) normalize.Load {
	return normalize.ParseLoad(jid, parseMap(t, fmt.Sprintf(`{"fun": %q, "arg": [%s]}`, fun, args)))
}

// highstateOf describes what a result says of compliance: its status, then "dry" and the saltenv.
func highstateOf(t *testing.T, load normalize.Load, result string) string {
	ret := normalize.Return{Value: parseMap(t, states.Replace(result)), Retcode: int64(0)}
	verdict := normalize.Judge(load, ret)
	words := []string{string(verdict.Compliance)}
	if verdict.DryRun {
		words = append(words, "dry")
	}
	if verdict.Saltenv != nil {
		words = append(words, "env:"+*verdict.Saltenv)
	}
	return strings.Join(words, " ")
}

func TestOnlyAWholeUnalteredHighstateCounts(t *testing.T) {
	for args, want := range map[string]string{
		``: "compliant",
		`"queue=True", "concurrent=True", "state_events=True", "terse=True"`: "compliant",
		`"cache_name=x", "pillar_enc=gpg", "orchestration_jid=1", "env=x"`:   "compliant",
		`"exclude=None", "pillar={}", "mock=False", "force=no", "cache=0"`:   "compliant",
		`{"__kwarg__": true, "exclude": [], "pillar": null}`:                 "compliant",

		`"exclude=bad"`:   "",
		`"whitelist=ok"`:  "",
		`"pillar={a: 1}"`: "",
		`"force=True"`:    "",
		`"cache=True"`:    "",
		`"mock=True"`:     "",
		`"localconfig=x"`: "",

		`{"__kwarg__": true, "exclude": [{"id": "bad"}]}`: "",
		`{"__kwarg__": true, "pillar": {"a": 1}}`:         "",
		`{"__kwarg__": true, "mock": "False"}`:            "",

		`"saltenv=dev"`:    "compliant env:dev",
		`"saltenv=None"`:   "compliant env:",
		`"pillarenv=None"`: "",

		`"test=True"`:  "compliant dry",
		`"Test=true"`:  "compliant dry",
		`"test=0"`:     "compliant dry",
		`"test=False"`: "compliant",
		`"TEST=0"`:     "compliant",

		`{"__kwarg__": true, "test": "False"}`: "compliant dry",
		`{"__kwarg__": true, "test": null}`:    "compliant",
	} {
		for _, fun := range []string{"state.apply", "state.highstate"} {
			if got := highstateOf(t, loadOf(t, fun, args), `{OK}`); got != want {
				t.Errorf("%s %s: got %q, want %q", fun, args, got, want)
			}
		}
	}
}

func TestAHighstateIsToldFromItsDryRun(t *testing.T) {
	for _, c := range []struct{ fun, args, result, want string }{
		{"state.highstate", `true`, `{CHANGED}`, "drifted dry"},
		{"state.highstate", `false, true, true`, `{CHANGED}`, "compliant"},
		{"state.highstate", `"mods=web"`, `{OK}`, "compliant"},
		{"state.apply", `"web"`, `{OK}`, ""},
		{"state.apply", `null`, `{OK}`, "compliant"},
		{"state.apply", `"mods=None"`, `{OK}`, "compliant"},
		{"state.test", `"test=False"`, `{BROKEN}`, "failed dry"},
		{"state.test", `"web"`, `{OK}`, ""},
		{"state.test", `"exclude=bad"`, `{OK}`, ""},
		{"state.top", `"top.sls"`, `{OK}`, ""},
		// The minion's own setting made this a dry run.
		{"state.apply", ``, `{OK, PENDING}`, "drifted dry"},
		// These may have been true runs.
		{"state.apply", ``, `{BROKEN, PENDING}`, "failed"},
		{"state.apply", ``, `{CHANGED, PENDING}`, "drifted"},
	} {
		if got := highstateOf(t, loadOf(t, c.fun, c.args), c.result); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAHighstateWithoutEvidenceDoesNotCount(t *testing.T) {
	for answer, want := range map[string]string{
		`{"fun": "state.highstate", "return": {OK}, "retcode": 0}`:                           "succeeded ok",
		`{"fun": "state.highstate", "fun_args": ["terse=True"], "return": {}, "retcode": 2}`: "failed retcode",
	} {
		if got := judge(t, answer); got != want {
			t.Errorf("%s: got %q, want %q", answer, got, want)
		}
	}
}

func TestSaltCallReadsPositionalText(t *testing.T) {
	typed := parseMap(t, `{"fun": "state.highstate", "fun_args": ["False"], "id": "a", "tgt": "a", "return": {}}`)
	if normalize.ParseLoad(jid, typed).Test() || !loadOf(t, "state.highstate", `"False"`).Test() {
		t.Error("the text False is a dry run when it is published, and none when salt-call reads it")
	}
}

func TestADryRunIsFoundByPosition(t *testing.T) {
	for _, c := range []struct {
		fun, args string
		want      bool
	}{
		{"state.sls", `"web", true`, true},
		{"state.sls", `"web", null, "bad"`, false},
		{"state.sls_id", `"id", "web", true`, true},
		{"state.sls_id", `"id", "web"`, false},
		{"state.single", `"pkg.installed", "vim", true`, true},
		{"state.top", `"other.sls", true`, true},
		{"runner.state.orch", `"deploy", "base", true`, true},
		{"runner.state.sls", `"deploy", "base"`, false},
		{"runner.state.orchestrate_single", `"pkg.installed", "vim", {"test": true}`, false},
	} {
		load := loadOf(t, c.fun, c.args)
		if strings.HasPrefix(c.fun, "runner.") {
			event := parseMap(t, fmt.Sprintf(`{"fun": %q, "fun_args": [%s]}`, c.fun, c.args))
			record, _ := normalize.FromEvent("salt/run/"+jid+"/new", event)
			load = record.Load
		}
		if load.Test() != c.want {
			t.Errorf("%+v", c)
		}
	}
}
