package jobs

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	hasty = "timeout: 0.05\ngather_job_timeout: 0.05"
	// manual leaves the passing of time to rig.advance.
	manual = "timeout: 3600\ngather_job_timeout: 3600"
)

// advance moves a job on as if it were so much later.
func (r *rig) advance(jid string, by time.Duration) step {
	r.until(func() bool {
		r.tracker.lock(r.t.Context())
		defer r.tracker.unlock()
		j := r.tracker.jobs[jid]
		return !j.needsResources() || j.Tally.Pending == 0 || !r.tracker.inbox.State().Connected
	})
	r.tracker.lock(r.t.Context())
	defer r.tracker.unlock()
	return r.tracker.advance(r.tracker.jobs[jid], time.Now().Add(by), r.tracker.inbox.State())
}

func TestSilenceNeedsAnUnansweredProbe(t *testing.T) {
	r := newRig(t, hasty)
	jid := r.newJID()
	r.announce(jid, "db1", "web1")
	r.answer(jid, "web1", true)
	r.eventually(jid, "incomplete db1:no_response web1:succeeded")
	probes := r.probesSoFar()
	if len(probes) != 1 || probes[0].Fun != findJob || probes[0].Arg[0] != jid || !slices.Contains(value.Strings(probes[0].Tgt), "db1") {
		t.Errorf("the probes were %+v", probes)
	}
	r.answer(jid, "db1", true)
	r.want(jid, "succeeded db1:succeeded web1:succeeded")
	if list, _ := r.List(t.Context(), r.admin, Filter{}, "", 10); len(list.Items) != 1 {
		t.Errorf("the probe is listed: %+v", list.Items)
	}
}

func TestManyOverdueJobsShareAProbe(t *testing.T) {
	r := newRig(t, hasty)
	var jids []string
	r.tracker.mu.Lock()
	for range 50 {
		jids = append(jids, r.newJID())
		r.announce(jids[len(jids)-1], "db1")
	}
	r.tracker.mu.Unlock()
	for _, jid := range jids {
		r.eventually(jid, "incomplete db1:no_response")
	}
	if probes := r.probesSoFar(); len(probes) > 10 {
		t.Errorf("50 jobs took %d probes", len(probes))
	}
}

func TestJobsAreProbedSinglyWhenTheSharedProbeIsDenied(t *testing.T) {
	r := newRig(t, hasty)
	r.with(func() { r.denied = runningJobs })
	var jids []string
	r.tracker.mu.Lock()
	for range maxSingleProbes + 1 {
		jids = append(jids, r.newJID())
		r.announce(jids[len(jids)-1], "db1")
	}
	r.tracker.mu.Unlock()
	for _, jid := range jids {
		r.until(func() bool { return r.state(jid) != "running db1:pending" })
		r.want(jid, "incomplete db1:no_response")
	}
}

func TestAnybodysProbeIsASignOfLife(t *testing.T) {
	r := newRig(t, manual)
	jid := r.newJID()
	r.announce(jid, "web1")
	r.answer(r.newJID(), "web1", value.NewMap("jid", jid), "fun", findJob)
	if next := r.advance(jid, 2*time.Hour); next != stepNone {
		t.Errorf("a minion that said it is working led to step %d", next)
	}
	r.answer(r.newJID(), "web1", value.NewMap(), "fun", findJob)
	if next := r.advance(jid, 5*time.Hour); next != stepProbe {
		t.Errorf("a minion that said nothing more led to step %d", next)
	}
}

func TestNobodyIsJudgedWhileTheBusIsDown(t *testing.T) {
	r := newRig(t, manual)
	jid := r.newJID()
	r.announce(jid, "web1")
	r.Listener().Disconnected(errors.New("gone"))
	if next := r.advance(jid, 100*time.Hour); next != stepNone {
		t.Errorf("step %d was taken", next)
	}
	r.want(jid, "running web1:pending")
}

func TestAfterAGapTheCacheDecides(t *testing.T) {
	r := newRig(t, hasty)
	r.Listener().Disconnected(errors.New("gone"))
	kept, lost := r.newJID(), r.newJID()
	r.announce(kept, "db1", "web1")
	r.announce(lost, "web1")
	r.store(kept, nil, "web1")
	r.want(lost, "running web1:pending")
	r.Listener().Connected()
	r.eventually(kept, "incomplete db1:no_response web1:succeeded")
	r.eventually(lost, "unknown web1:unknown")
}

func TestARunnerThatNeverEndsBecomesUnknown(t *testing.T) {
	r := newRig(t, "")
	jid := r.newJID()
	r.fire("salt/run/"+jid+"/new", "fun", "runner.test.sleep", "user", "ann")
	r.advance(jid, masterPatience-time.Minute)
	r.want(jid, "running (master):pending")
	r.advance(jid, masterPatience+time.Minute)
	r.want(jid, "unknown (master):unknown")
	r.fire("salt/run/"+jid+"/ret", "fun", "runner.test.sleep", "return", true, "success", true)
	r.want(jid, "succeeded (master):succeeded")
}

func TestAnOldJobIsOverUntilAMinionSaysOtherwise(t *testing.T) {
	r := newRig(t, manual)
	old, young := normalize.JIDAt(time.Now().Add(-time.Hour)), r.newJID()
	r.store(old, nil, "web1")
	r.store(young, nil, "web1")
	r.reconcile()
	r.want(old, "incomplete db1:no_response web1:succeeded")
	r.want(young, "running db1:pending web1:succeeded")
	if probes := r.probesSoFar(); len(probes) != 1 || probes[0].Fun != runningJobs {
		t.Fatalf("the probes were %+v", probes)
	}
	r.answer(r.newJID(), "db1", []any{value.NewMap("jid", old)}, "fun", runningJobs)
	r.want(old, "running db1:pending web1:succeeded")
}

func TestATrimmedValue(t *testing.T) {
	r := newRig(t, "")
	jid := r.newJID()
	r.store(jid, nil, "web1")
	r.announce(jid, "db1", "web1")
	r.answer(jid, "web1", "VALUE_TRIMMED")
	r.answer(jid, "db1", "VALUE_TRIMMED")
	r.eventually(jid, "succeeded db1:succeeded web1:succeeded")
	for minion, want := range map[string]api.Return{"web1": {Value: []byte(`"stored"`)}, "db1": {Value: []byte(`"VALUE_TRIMMED"`), Truncated: true}} {
		got, err := r.Return(t.Context(), r.admin, jid, minion)
		check(t, err)
		if string(got.Value) != string(want.Value) || got.Truncated != want.Truncated {
			t.Errorf("%s has %s, truncated %v", minion, got.Value, got.Truncated)
		}
	}
}

func TestTheJobCacheDecidesBetweenTwoReturns(t *testing.T) {
	r := newRig(t, "")
	for _, retcodes := range [][]int64{{1, 0}, {0, 1}} {
		jid := r.newJID()
		r.announce(jid, "db1", "web1")
		r.answer(jid, "db1", true)
		r.answer(jid, "web1", true, "retcode", retcodes[0])
		r.store(jid, nil, "web1")
		r.answer(jid, "web1", true, "retcode", retcodes[1])
		r.eventually(jid, "succeeded db1:succeeded web1:succeeded")
	}
}

func TestSendersTimeoutCountsAfterASlowAcknowledgement(t *testing.T) {
	r := newRig(t, hasty)
	r.publish = func(link.Publication) (link.Ack, error) {
		jid := r.newJID()
		r.announce(jid, "web1")
		r.eventually(jid, "incomplete web1:no_response")
		return link.Ack{JID: jid, Minions: []string{"web1"}}, nil
	}
	patient := ping
	patient.Timeout = time.Hour
	run, err := r.Start(t.Context(), r.admin, patient)
	check(t, err)
	defer run.Close()
	if next := r.advance(run.JID, time.Minute); next != stepNone {
		t.Errorf("the job is moved on before its timeout, by step %d", next)
	}
	r.want(run.JID, "running web1:pending")
}
