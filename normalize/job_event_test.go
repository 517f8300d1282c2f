package normalize_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const jid = "20270102030405060708"

// parse reads a value from JSON.
func parse(t testing.TB, text string) any {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	testkit.Check(t, err)
	return v
}

func parseMap(t testing.TB, text string) *value.Map {
	t.Helper()
	m, _ := parse(t, text).(*value.Map)
	return m
}

// recordedBus merges the recorded events by job.
func recordedBus(t *testing.T) map[string]normalize.Record {
	jobs := map[string]normalize.Record{}
	for _, event := range rt.Maps(rt.File(t, "events")) {
		if record, ok := normalize.FromEvent(event.Text("tag"), event.Map("data")); ok {
			jobs[record.Load.JID] = jobs[record.Load.JID].Merge(record)
		}
	}
	return jobs
}

func TestTheBusLosesNothing(t *testing.T) {
	recording := rt.Load(t, "local_cache")
	jobs := recordedBus(t)
	losses := rt.Losses{}
	for step, jid := range recording.JIDs.Named() {
		record := jobs[value.Str(jid)]
		job, returns := rt.Describe(record)
		recording.Compare(t, step, job, returns, losses)
		if job.Housekeeping != (step == "find_job") || record.Load.Uncached != (step == "wheel") {
			t.Errorf("%s: housekeeping is %v, and uncached is %v", step, job.Housekeeping, record.Load.Uncached)
		}
	}
	if len(losses) > 0 || len(jobs) != recording.JIDs.Len() {
		t.Errorf("%d jobs, which lost %v", len(jobs), losses)
	}
	orch := jobs[recording.JIDs.Text("orch")]
	want := []string{recording.JIDs.Text("orch/state.sls"), recording.JIDs.Text("orch/test.ping")}
	if got := normalize.Judge(orch.Load, orch.Returns[0]).Children; !slices.Equal(got, want) {
		t.Errorf("the orchestration's children are %v, want %v", got, want)
	}
}

func TestRecordsSurvivePacking(t *testing.T) {
	for _, record := range recordedBus(t) {
		load, err := normalize.UnpackLoad(record.Load.Pack())
		if diff := cmp.Diff(record.Load, load); diff != "" || err != nil {
			t.Error(diff, err)
		}
		for _, ret := range record.Returns {
			got, err := normalize.UnpackReturn(ret.Pack())
			if diff := cmp.Diff(ret, got); diff != "" || err != nil {
				t.Error(diff, err)
			}
		}
	}
	for _, packed := range []string{"", "\x01", "\x80", "\x81\xa2id"} {
		if _, err := normalize.UnpackReturn([]byte(packed)); err == nil {
			t.Errorf("%q was taken for a return", packed)
		}
	}
}

func TestEventsOfNoJob(t *testing.T) {
	answer := `{"id": "web1", "return": true, "retcode": 0, "fun": "test.ping"}`
	for tag, data := range map[string]string{
		"salt/job/" + jid + "/ret/db1":       answer,
		"salt/job/nocache/ret/web1":          answer,
		"salt/job/" + jid + "/prog/web1/0":   answer,
		"salt/job/" + jid + "/error":         answer,
		"salt/job/" + jid + "/ret/web1":      `{"cmd": "_minion_event", "id": "web1", "return": true}`,
		"salt/run/" + jid + "/args":          `{"fun": "runner.state.orch"}`,
		"salt/run/" + jid + "/ret":           answer,
		"syndic/s1/salt/job/" + jid + "/new": `{"minions": "VALUE_TRIMMED"}`,
		"salt/auth":                          `{}`,
	} {
		if record, ok := normalize.FromEvent(tag, parseMap(t, data)); ok {
			t.Errorf("%s gave %+v", tag, record)
		}
	}
}

func TestSyndicAddsMinions(t *testing.T) {
	job, _ := normalize.FromEvent("salt/job/"+jid+"/new",
		parseMap(t, `{"fun": "test.ping", "minions": ["web1"], "missing": ["far1", "ghost"]}`))
	for _, tag := range []string{"syndic/s1/salt/job/" + jid + "/new", "syndic/s1/" + jid} {
		added, _ := normalize.FromEvent(tag,
			parseMap(t, `{"cmd": "_minion_event", "fun": "other", "user": "eve", "minions": ["far1"]}`))
		want := job.Load
		want.Minions, want.Missing = []string{"far1", "web1"}, []string{"ghost"}
		if diff := cmp.Diff(want, job.Load.Merge(added.Load)); diff != "" || added.Load.Kind != "" {
			t.Errorf("%s: %s", tag, diff)
		}
	}
}

func TestTheMastersWordReplacesAMinions(t *testing.T) {
	echoed, _ := normalize.FromEvent("salt/job/"+jid+"/ret/web1",
		parseMap(t, `{"id": "web1", "return": 1, "fun": "a.b", "user": "eve", "metadata": {"k": 1}}`))
	published, _ := normalize.FromEvent("salt/job/"+jid+"/new", parseMap(t, `{"fun": "test.ping", "user": "ann"}`))
	for _, load := range []normalize.Load{echoed.Load.Merge(published.Load), published.Load.Merge(echoed.Load)} {
		if load.User != "ann" || load.Fun[0] != "test.ping" || load.Metadata.Len() != 1 || load.Minions != nil {
			t.Errorf("got %+v", load)
		}
	}
}

func TestScheduledJob(t *testing.T) {
	record, _ := normalize.FromEvent("salt/job/"+jid+"/ret/web1", parseMap(t,
		`{"cmd": "_return", "id": "web1", "schedule": "nightly", "fun": "state.apply", "fun_args": [{"test": true}],
		"success": true, "retcode": 0, "return": {"a_|-b_|-c_|-d": {"result": null}}}`))
	job, _ := rt.Describe(record)
	if job.Status != api.JobSucceeded || !job.Test || *job.Tgt != "web1" || job.User != nil ||
		string(job.Kwarg) != `{"test":true}` {
		t.Errorf("got %+v", job)
	}
	if got := normalize.Judge(record.Load, record.Returns[0]).Compliance; got != normalize.Drifted {
		t.Errorf("compliance is %q", got)
	}
}

func TestHousekeeping(t *testing.T) {
	for want, calls := range map[bool][]*value.Map{
		true: {
			value.NewMap("fun", "runner.jobs.lookup_jid"),
			value.NewMap("fun", "runner.salt.cmd", "fun_args", []any{"ret.get_jids", "etcd"}),
			value.NewMap("fun", "runner.salt.cmd", "fun_args", []any{
				"slsutil.renderer", value.NewMap("string", normalize.ReturnsTemplate),
			}),
			value.NewMap("fun", "runner.salt.cmd", "fun_args", []any{
				"slsutil.renderer", value.NewMap("string", normalize.SettingsTemplate),
			}),
		},
		false: {
			value.NewMap("fun", "runner.manage.up"),
			value.NewMap("fun", "runner.salt.cmd", "fun_args", []any{
				"cmd.run", value.NewMap("string", normalize.ReturnsTemplate),
			}),
			value.NewMap("fun", "runner.salt.cmd", "fun_args", []any{
				"slsutil.renderer", value.NewMap("string", "{{ 1 }}", normalize.PrivateMark, true),
			}),
		},
	} {
		for _, call := range calls {
			if record, _ := normalize.FromEvent("salt/run/"+jid+"/new", call); record.Load.Housekeeping() != want {
				t.Errorf("%s: want %v", value.JSON(call), want)
			}
		}
	}
}

func TestJIDs(t *testing.T) {
	started := time.Date(2027, 1, 2, 3, 4, 5, 60708000, time.UTC)
	for _, valid := range []string{jid, jid + "_4242"} {
		if got, ok := normalize.JIDTime(valid); !ok || !got.Equal(started) {
			t.Errorf("%s gave %v, %v", valid, got, ok)
		}
	}
	if got := normalize.JIDAt(started.In(time.FixedZone("", 3600))); got != jid {
		t.Errorf("JIDAt gave %s", got)
	}
	for _, invalid := range []string{
		"", "req", jid[1:], jid + "0", jid + "_", jid + "_../x",
		"20271302030405060708", "2027010203040506070x", "2027010203040+060708",
	} {
		if normalize.ValidJID(invalid) {
			t.Errorf("%q passed", invalid)
		}
	}
}
