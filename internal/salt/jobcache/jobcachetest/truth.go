package jobcachetest

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// failures names the steps that fail, with the kind of error. The verdicts here are model-labelled.
var failures = map[string]api.ReturnErrorKind{
	"cmd_fail": api.ErrorRetcode, "unknown_fun": api.ErrorUnknownFunction, "state_fail": api.ErrorStateFailed,
	"state_render_error": api.ErrorRender, "multi_fun": api.ErrorException, "runner_fail": api.ErrorException,
}

var states = map[string][]api.StateStatus{
	"state_ok": {api.StateOK}, "state_change": {api.StateChanged}, "state_test": {api.StateWouldChange},
	"state_fail": {api.StateFailed, api.StateSkipped},
	"orch":       {api.StateChanged, api.StateChanged}, "orch/state.sls": {api.StateChanged},
}

// Status is the true verdict on a step's job.
func Status(step string) api.JobStatus {
	switch {
	case failures[step] != "":
		return api.JobFailed
	case step == "list_unknown" || step == "minion_down" || step == "nobody_answers":
		return api.JobIncomplete
	default:
		return api.JobSucceeded
	}
}

// Losses counts, by what was lost, the jobs of which an answer did not know something.
type Losses map[string]int

// What a store can lose of a job.
const (
	LostJob       = "job"
	LostVerdict   = "verdict"
	LostTarget    = "target"
	LostArguments = "arguments"
	LostUser      = "user"
	LostMetadata  = "metadata"
	LostExpected  = "expected"
	LostReturn    = "return"
	LostRetcode   = "retcode"
	LostKeys      = "keys"
)

// comparison is that of one job with its truth.
type comparison struct {
	t     testing.TB
	step  string
	truth *value.Map
	lost  map[string]bool
}

// Compare fails the test where an answer differs from the truth, and adds to losses where it is null or unknown instead.
func (r *Recording) Compare(t testing.TB, step string, job api.Job, returns []api.Return, losses Losses) {
	t.Helper()
	c := comparison{t, step, r.Truth.Map(step), map[string]bool{}}
	if whole, _ := json.Marshal([]any{job, returns}); strings.Contains(string(whole), "REDACTED") {
		t.Errorf("%s: a secret is in %s", step, whole)
	}
	c.job(job, normalize.CacheOf(r.Name))
	c.arguments(job)
	answered := 0
	for _, ret := range returns {
		truth := c.truth.Map("returns").Map(ret.Minion)
		if truth != nil && (ret.Status != api.ReturnUnknown || string(ret.Value) != "null") {
			answered++
			c.answer(ret, truth)
		} else if ret.Status != api.ReturnUnknown && (truth != nil || ret.Status != api.ReturnNoResponse) {
			t.Errorf("%s: %s is %s", step, ret.Minion, ret.Status)
		}
	}
	c.lost[LostReturn] = answered < c.truth.Map("returns").Len()
	for what, lost := range c.lost {
		if lost {
			losses[what]++
		}
	}
}

func (c comparison) job(job api.Job, cache normalize.Cache) {
	kind, fun := strings.Replace(c.truth.Text("kind"), "minion", "local", 1), joined(c.truth.Get("fun"))
	c.same("kind", string(job.Kind), kind, "")
	c.same("fun", job.Fun, strings.TrimPrefix(value.Str(fun), kind+"."), "")
	c.same("tgt", job.Tgt, joined(c.truth.Get("tgt")), LostTarget)
	c.same("tgt_type", job.TgtType, c.truth.Get("tgt_type"), LostTarget)
	c.same("metadata", job.Metadata, c.truth.Get("metadata"), LostMetadata)
	switch user := c.truth.Get("user"); user {
	case "UNKNOWN":
		c.same("user", job.User, nil, "")
	case "root":
		// The jobs runner also writes this for a job without a user.
		c.same("user", job.User, user, LostUser)
	default:
		c.same("user", job.User, user, "")
	}
	expected, keyless := max(1, len(c.truth.List("expected"))), len(c.truth.List("missing"))
	if cache.MinionsSuffice && job.Tgt == nil && keyless > 0 {
		// Nothing in this cache tells of a listed id without a key, so the verdict is that on the other minions.
		c.same("expected", job.Counts.Expected, expected, "")
		c.same("status", string(job.Status), string(api.JobSucceeded), "")
		c.lost[LostExpected], c.lost[LostVerdict] = true, true
		return
	}
	expected += keyless
	c.same("expected", job.Counts.Expected, expected, LostExpected)
	c.lost[LostVerdict] = job.Status == api.JobUnknown
	if !c.lost[LostVerdict] {
		c.same("status", string(job.Status), string(Status(c.step)), "")
	}
}

func (c comparison) arguments(job api.Job) {
	arg, kwarg := c.truth.List("arg"), value.NewMap()
	if arg == nil {
		c.same("arg", job.Arg, nil, "")
		return
	}
	if len(arg) > 0 {
		if last, ok := arg[len(arg)-1].(*value.Map); ok {
			arg, kwarg = arg[:len(arg)-1], last.Clone()
			kwarg.Delete("__kwarg__")
		}
	}
	c.same("arg", job.Arg, arg, LostArguments)
	c.same("kwarg", job.Kwarg, kwarg, LostArguments)
	if string(job.Arg) != "null" {
		c.same("test", job.Test, c.step == "state_test", "")
	}
}

func (c comparison) answer(ret api.Return, truth *value.Map) {
	want := truth.Get("return")
	if text, ok := want.(string); ok && ret.Minion == normalize.Master {
		want = strings.Replace(text, "Traceback (most recent call last):\n  ...\n", "", 1)
	}
	c.same("value", ret.Value, want, "")
	if code, ok := truth.Get("retcode").(int64); ok {
		c.same("retcode", ret.Retcode, code, LostRetcode)
	}
	var got []api.StateStatus
	for _, state := range ret.States {
		got = append(got, state.Status)
	}
	if !slices.Equal(got, states[c.step]) {
		c.t.Errorf("%s: the states are %v, want %v", c.step, got, states[c.step])
	}
	if ret.Status == api.ReturnUnknown {
		return
	}
	kind := cmp.Or(ret.Error, &api.ReturnError{}).Kind
	if kind != failures[c.step] || (ret.Status == api.ReturnFailed) != (kind != "") || ret.Status == api.ReturnNoResponse {
		c.t.Errorf("%s: %s is %s with error %q, want error %q", c.step, ret.Minion, ret.Status, kind, failures[c.step])
	}
}

var (
	jids  = regexp.MustCompile(`"\d{20}"`)
	times = regexp.MustCompile(`,"(start_time|duration)":[^,}]+|"(start_time|duration)":[^,}]+,`)
	// stateRan is a field that only some releases give a skipped state.
	stateRan = regexp.MustCompile(`"__state_ran__":false,|,"__state_ran__":false`)
	// frames are cut from the recordings, and whole in a live run.
	frames = regexp.MustCompile(`last\):\\n(  ([^\\]|\\[^n])*\\n)+`)
	keys   = regexp.MustCompile(`"[^"]*":`)
)

// same compares a field as JSON. If loss is not empty, the field may be null instead.
func (c comparison) same(field string, got, want any, loss string) {
	encoded, err := json.Marshal(got)
	if err != nil {
		c.t.Fatal(err)
	}
	encoded = times.ReplaceAll(jids.ReplaceAll(encoded, []byte(`"<jid>"`)), nil)
	encoded = stateRan.ReplaceAll(encoded, nil)
	encoded = frames.ReplaceAll(encoded, []byte(`last):\n  ...\n`))
	// MongoDB's returner writes a dash for each dot in a key.
	dashed := keys.ReplaceAllFunc(value.JSON(want), func(key []byte) []byte {
		return []byte(strings.ReplaceAll(string(key), ".", "-"))
	})
	switch {
	case equalJSON(encoded, value.JSON(want)):
	case loss != "" && string(encoded) == "null":
		c.lost[loss] = true
	case equalJSON(encoded, dashed):
		c.lost[LostKeys] = true
	default:
		c.t.Errorf("%s: %s is %s, want %s", c.step, field, encoded, value.JSON(want))
	}
}

func equalJSON(a, b []byte) bool {
	first, firstErr := value.ParseJSON(a)
	second, secondErr := value.ParseJSON(b)
	return firstErr == nil && secondErr == nil && value.Equal(first, second)
}

func joined(v any) any {
	if items := value.Strings(v); items != nil {
		return strings.Join(items, ",")
	}
	return v
}

// Describe gives a record of a job that is over as v1 does.
func Describe(record normalize.Record) (api.Job, []api.Return) {
	job := record.Load.Job()
	job.Counts = record.Counts()
	job.Status = normalize.JobStatus(job.Counts)
	var returns []api.Return
	for _, ret := range record.Returns {
		returns = append(returns, normalize.Describe(record.Load, ret))
	}
	return job, returns
}
