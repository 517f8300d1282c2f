package fleet_test

import (
	"os"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// ran records a state run on a day of January 2020, whose one state had the result.
func (h *harness) ran(id string, day int, result any, arg ...any) {
	h.ranAt(id, time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC), result, arg...)
}

func (h *harness) ranAt(id string, at time.Time, result any, arg ...any) {
	state := value.NewMap("result", result, "changes", value.NewMap(), "comment", "", "__run_num__", int64(0))
	h.Record(
		normalize.Load{
			JID: normalize.JIDAt(at), Kind: api.KindLocal, Fun: []string{"state.apply"}, Arg: append([]any{}, arg...),
		},
		normalize.Return{Minion: id, At: at, Retcode: int64(0), Value: value.NewMap("test_|-a_|-a_|-nop", state)},
	)
}

func (h *harness) get(id string) api.Minion {
	m, err := h.Minion(h.t.Context(), h.as("admin"), id, nil)
	check(h.t, err)
	return m
}

func TestComplianceIsTheLatestHighstateAndSurvivesARestart(t *testing.T) {
	h := newHarness(t, "")
	h.ran("web1", 2, nil)
	h.ran("web1", 1, true)
	h.ran("web1", 3, true, "nginx")
	h.ran("web2", 1, true)
	h.ran("db1", 1, false)
	h.stop()
	h.start()

	web1 := h.get("web1")
	expectJSON(t, []any{web1.LastSeen, web1.LastHighstate},
		`["2020-01-03T00:00:00Z",{"jid":"20200102000000000000","time":"2020-01-02T00:00:00Z","status":"drifted"}]`)
	cases := map[string]string{"compliant": `["web2"]`, "drifted": `["web1"]`, "failed": `["db1"]`, "unknown": `["new1"]`}
	for verdict, want := range cases {
		expectJSON(t, h.ids("admin", fleet.Filter{Compliance: verdict}), want)
	}

	// webops may run a highstate on web1 alone, and may not read jobs.
	expectJSON(t, h.ids("webops", fleet.Filter{Compliance: "unknown"}), `["db1","web2"]`)
	stats, err := h.Stats(t.Context(), h.as("webops"), fleet.Filter{}, "", 1)
	check(t, err)
	expectJSON(t, stats.Compliance, `{"compliant":0,"drifted":1,"failed":0,"unknown":2}`)
}

func TestADryRunDecidesUnlessTheLastApplyFailed(t *testing.T) {
	h := newHarness(t, "")
	want := func(statuses string) {
		t.Helper()
		var got []any
		web1 := h.get("web1")
		for _, run := range []*api.Highstate{web1.LastHighstate, web1.LastApply, web1.LastDryRun} {
			got = append(got, run.Status)
		}
		expectJSON(t, got, statuses)
	}
	h.ran("web1", 2, nil, "test=True")
	h.ran("web1", 1, false)
	want(`["failed","failed","drifted"]`)
	h.ran("web1", 3, true, "test=True")
	h.stop()
	h.start()
	want(`["failed","failed","compliant"]`)
	h.ran("web1", 4, true)
	want(`["compliant","compliant","compliant"]`)
	h.ran("web1", 5, false, "test=True")
	want(`["failed","compliant","failed"]`)
	h.ranAt("web1", time.Now().Add(6*time.Hour), nil, "test=True")
	want(`["drifted","compliant","drifted"]`)
	h.ranAt("web1", time.Now(), true) // The clock has been put right.
	want(`["compliant","compliant","drifted"]`)
}

func TestASaltenvCountsOnlyIfTheMasterHasNoOther(t *testing.T) {
	for _, c := range []struct{ settings, saltenv, want string }{
		{"", "base", "compliant"},
		{"", "dev", "failed"},
		{"file_roots: {base: [/a], dev: [/b]}", "base", "failed"},
		{"fileserver_backend: [roots, gitfs]", "base", "failed"},
	} {
		h := newHarness(t, c.settings)
		h.ran("web1", 1, false)
		h.ran("web1", 2, true, "saltenv="+c.saltenv)
		if got := h.get("web1").LastHighstate.Status; string(got) != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestANewMachineDoesNotInheritTheHistoryOfItsName(t *testing.T) {
	h := newHarness(t, "")
	h.ran("web1", 1, true)
	h.get("web1")
	check(t, os.Remove(h.KeyPath("minions", "web1")))
	h.expect("admin", "web1", "/ /")
	check(t, h.Accept(minion("web1", "Debian", "prod")))
	expectJSON(t, h.get("web1").LastHighstate, `null`)
}

func TestTheHistoryOfAnIDWithNoKeyExpires(t *testing.T) {
	h := newHarness(t, "")
	h.ran("old1", 1, true)
	h.ranAt("young1", time.Now(), true)
	h.ran("web1", 1, true)
	check(t, h.Accept(minion("web3", "Debian", "prod")))
	h.get("web3")
	check(t, h.Accept(minion("old1", "Debian", "prod"), minion("young1", "Debian", "prod")))
	expectJSON(t, h.ids("admin", fleet.Filter{Compliance: "compliant"}), `["web1","young1"]`)
}

func TestOnlyAMinionsOwnWordIsASignOfLife(t *testing.T) {
	h := newHarness(t, "")
	h.Event(link.Event{Tag: "salt/beacon/web1/load", Data: value.NewMap("id", "web1", "cmd", "_minion_event")})
	h.Event(link.Event{Tag: "salt/job/1/ret/web2", Data: value.NewMap("id", "web2")})
	h.Event(link.Event{Tag: "salt/auth", Data: value.NewMap("id", "db1", "act", "denied")})
	h.Event(link.Event{Tag: "salt/job/1/ret/web2", Data: value.NewMap("id", "web2", "Minion data cache refresh", "db1")})
	for id, seen := range map[string]bool{"web1": true, "web2": true, "db1": false} {
		if got := h.get(id).LastSeen; (got != nil) != seen {
			t.Errorf("%s was last seen %v", id, got)
		}
	}
}

func TestComplianceOutlivesAClockThatWasAhead(t *testing.T) {
	h := newHarness(t, "")
	h.ranAt("web1", time.Now().Add(6*time.Hour), true)
	h.ran("web1", 1, nil)
	expectJSON(t, h.get("web1").LastHighstate.Status, `"compliant"`)
	h.ranAt("web1", time.Now(), false)
	expectJSON(t, h.get("web1").LastHighstate.Status, `"failed"`)
}

func TestAMinionIsSilentFromAnUnansweredJobToItsNextWord(t *testing.T) {
	send := func(h *harness) {
		h.Event(link.Event{Tag: "salt/job/1/new", Data: value.NewMap("minions", []any{"db1", "web1", "web2"})})
		h.Event(link.Event{Tag: "salt/job/1/ret/web1", Data: value.NewMap("id", "web1")})
	}
	silent := fleet.Filter{Silent: true}
	patient := newHarness(t, "timeout: 3600")
	send(patient)
	expectJSON(t, patient.ids("admin", silent), `null`)

	h := newHarness(t, "timeout: 0\ngather_job_timeout: 0")
	send(h)
	since := h.get("db1").SilentSince
	send(h)
	if later := h.get("db1").SilentSince; since == nil || !later.Equal(*since) {
		t.Errorf("a second job moved the silence from %v to %v", since, later)
	}
	expectJSON(t, h.ids("admin", silent), `["db1","web2"]`)
	stats, err := h.Stats(t.Context(), h.as("pinger"), fleet.Filter{}, "", 1)
	check(t, err)
	expectJSON(t, stats.Silent, `1`)

	h.Event(refreshed("db1"))
	expectJSON(t, h.ids("admin", silent), `["web2"]`)
	h.stop()
	h.start()
	expectJSON(t, h.ids("admin", silent), `["web2"]`)
	// Found in the job cache.
	h.Record(normalize.Load{Kind: api.KindLocal}, normalize.Return{Minion: "web2", At: time.Now()})
	expectJSON(t, h.ids("admin", silent), `null`)
}
