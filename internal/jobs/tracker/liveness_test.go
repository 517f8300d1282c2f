package tracker_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestSilenceNeedsAnUnansweredProbe(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	jid := r.NewJID()
	r.Announce(jid, "db1", "web1")
	r.Answer(jid, "web1", true)
	r.Eventually(jid, "incomplete db1:no_response web1:succeeded")
	probes := r.ProbesSoFar()
	if len(probes) != 1 || probes[0].Fun != tracker.FindJob || probes[0].Arg[0] != jid ||
		!slices.Contains(value.Strings(probes[0].Tgt), "db1") {
		t.Errorf("the probes were %+v", probes)
	}
	r.Answer(jid, "db1", true)
	r.Want(jid, "succeeded db1:succeeded web1:succeeded")
	if list, _ := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10); len(list.Items) != 1 {
		t.Errorf("the probe is listed: %+v", list.Items)
	}
}

func TestManyOverdueJobsShareAProbe(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	var jids []string
	thaw := r.Tracker.Freeze()
	for range 50 {
		jids = append(jids, r.NewJID())
		r.Announce(jids[len(jids)-1], "db1")
	}
	thaw()
	for _, jid := range jids {
		r.Eventually(jid, "incomplete db1:no_response")
	}
	if probes := r.ProbesSoFar(); len(probes) > 10 {
		t.Errorf("50 jobs took %d probes", len(probes))
	}
}

func TestJobsAreProbedSinglyWhenTheSharedProbeIsDenied(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	r.With(func() { r.Denied = tracker.RunningJobs })
	var jids []string
	thaw := r.Tracker.Freeze()
	for range tracker.MaxSingleProbes + 1 {
		jids = append(jids, r.NewJID())
		r.Announce(jids[len(jids)-1], "db1")
	}
	thaw()
	for _, jid := range jids {
		r.Until(func() bool { return r.State(jid) != "running db1:pending" })
		r.Want(jid, "incomplete db1:no_response")
	}
}

func TestAnybodysProbeIsASignOfLife(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid := r.NewJID()
	r.Announce(jid, "web1")
	r.Answer(r.NewJID(), "web1", value.NewMap("jid", jid), "fun", tracker.FindJob)
	if next := advance(r, jid, 2*time.Hour); next != tracker.NeedNothing {
		t.Errorf("a minion that said it is working led to step %d", next)
	}
	r.Answer(r.NewJID(), "web1", value.NewMap(), "fun", tracker.FindJob)
	if next := advance(r, jid, 5*time.Hour); next != tracker.NeedProbe {
		t.Errorf("a minion that said nothing more led to step %d", next)
	}
}

func TestNobodyIsJudgedWhileTheBusIsDown(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid := r.NewJID()
	r.Announce(jid, "web1")
	r.Listener().Disconnected(errors.New("gone"))
	if next := advance(r, jid, 100*time.Hour); next != tracker.NeedNothing {
		t.Errorf("step %d was taken", next)
	}
	r.Want(jid, "running web1:pending")
}

func TestAfterAGapTheCacheDecides(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	r.Listener().Disconnected(errors.New("gone"))
	kept, lost := r.NewJID(), r.NewJID()
	r.Announce(kept, "db1", "web1")
	r.Announce(lost, "web1")
	r.Store(kept, nil, "web1")
	r.Want(lost, "running web1:pending")
	r.Listener().Connected()
	r.Eventually(kept, "unknown db1:unknown web1:succeeded") // Its return may have been lost with the bus.
	r.Eventually(lost, "unknown web1:unknown")
}

func TestARunnerThatNeverEndsBecomesUnknown(t *testing.T) {
	r := jobstest.New(t, "")
	jid := r.NewJID()
	r.Fire("salt/run/"+jid+"/new", "fun", "runner.test.sleep", "user", "ann")
	advance(r, jid, tracker.MasterPatience-time.Minute)
	r.Want(jid, "running (master):pending")
	advance(r, jid, tracker.MasterPatience+time.Minute)
	r.Want(jid, "unknown (master):unknown")
	r.Fire("salt/run/"+jid+"/ret", "fun", "runner.test.sleep", "return", true, "success", true)
	r.Want(jid, "succeeded (master):succeeded")
}

func TestAnOldJobIsOverUntilAMinionSaysOtherwise(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	old, young := normalize.JIDAt(time.Now().Add(-time.Hour)), r.NewJID()
	r.Store(old, nil, "web1")
	r.Store(young, nil, "web1")
	r.Reconcile()
	r.Want(old, "incomplete db1:no_response web1:succeeded")
	r.Want(young, "running db1:pending web1:succeeded")
	if probes := r.ProbesSoFar(); len(probes) != 1 || probes[0].Fun != tracker.RunningJobs {
		t.Fatalf("the probes were %+v", probes)
	}
	r.Answer(r.NewJID(), "db1", []any{value.NewMap("jid", old)}, "fun", tracker.RunningJobs)
	r.Want(old, "running db1:pending web1:succeeded")
}

func TestATrimmedValue(t *testing.T) {
	r := jobstest.New(t, "")
	jid := r.NewJID()
	r.Store(jid, nil, "web1")
	r.Announce(jid, "db1", "web1")
	r.Answer(jid, "web1", "VALUE_TRIMMED")
	r.Answer(jid, "db1", "VALUE_TRIMMED")
	r.Eventually(jid, "succeeded db1:succeeded web1:succeeded")
	for minion, want := range map[string]api.Return{"web1": {Value: []byte(`"stored"`)},
		"db1": {Value: []byte(`"VALUE_TRIMMED"`), Truncated: true}} {
		got, err := r.Return(t.Context(), r.Admin, jid, minion)
		jobstest.Check(t, err)
		if string(got.Value) != string(want.Value) || got.Truncated != want.Truncated {
			t.Errorf("%s has %s, truncated %v", minion, got.Value, got.Truncated)
		}
	}
}

func TestTheJobCacheDecidesBetweenTwoReturns(t *testing.T) {
	r := jobstest.New(t, "")
	for _, retcodes := range [][]int64{{1, 0}, {0, 1}} {
		jid := r.NewJID()
		r.Announce(jid, "db1", "web1")
		r.Answer(jid, "db1", true)
		r.Answer(jid, "web1", true, "retcode", retcodes[0])
		r.Store(jid, nil, "web1")
		r.Answer(jid, "web1", true, "retcode", retcodes[1])
		r.Eventually(jid, "succeeded db1:succeeded web1:succeeded")
	}
}

func TestSendersTimeoutCountsAfterASlowAcknowledgement(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	r.OnPublish = func(link.Publication) (link.Ack, error) {
		jid := r.NewJID()
		r.Announce(jid, "web1")
		r.Eventually(jid, "incomplete web1:no_response")
		return link.Ack{JID: jid, Minions: []string{"web1"}}, nil
	}
	patient := jobstest.Ping
	patient.Timeout = time.Hour
	run, err := r.Start(t.Context(), r.Admin, patient)
	jobstest.Check(t, err)
	defer run.Close()
	if next := advance(r, run.JID, time.Minute); next != tracker.NeedNothing {
		t.Errorf("the job is moved on before its timeout, by step %d", next)
	}
	r.Want(run.JID, "running web1:pending")
}
