package tracker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAStateRunMayBeQueued(t *testing.T) {
	busy, idle := []any{value.NewMap("fun", "state.apply", "jid", "20010203040506070809")}, []any{}
	for want, rounds := range map[string][][]any{
		"running web1:pending":        {{busy}, {idle}, {busy}, {idle}},
		"unknown web1:unknown":        {{busy}, nil},
		"incomplete web1:no_response": {{busy}, {idle}, {idle}},
	} {
		r := jobstest.New(t, jobstest.Manual)
		jid := publishOn(r, "state.apply", "web1")
		for _, answers := range rounds {
			endRound(r, jid, tracker.RunningJobs, answers...)
		}
		r.Want(jid, want)
	}
}

func TestTheSearchForAResourcesProcess(t *testing.T) {
	for want, answer := range map[string]any{
		"running fan:pending web1:succeeded":        []any{int64(42)},
		"incomplete fan:no_response web1:succeeded": nil,
		"unknown fan:unknown web1:succeeded":        "'ps.pgrep' is not available.",
	} {
		r := jobstest.NewWithResource(t)
		jid := publishOn(r, "test.sleep", "fan", "web1")
		r.Answer(jid, "web1", true)
		endRound(r, jid, normalize.FindProcess, answer)
		r.Want(jid, want)
	}
}

func TestAKillOfOneProcessAmongSeveral(t *testing.T) {
	r := jobstest.NewWithResource(t)
	jid := publishOn(r, "test.sleep", "fan", "web1")
	kill, err := r.KillRequest(t.Context(), r.Admin, jid)
	jobstest.Check(t, err)
	if got := value.Strings(kill.Target.Tgt); !slices.Equal(got, []string{"web1"}) {
		t.Errorf("the kill goes to %q", got)
	}
	r.Answer(r.NewJID(), "web1", "Signal 9 sent to job "+jid+" at pid 42", "fun", tracker.KillJob)
	r.Eventually(jid, "unknown fan:unknown web1:unknown")
}

func TestABatchWhoseCommandDies(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid := r.NewJID()
	r.Fire("salt/batch/"+jid+"/new", "state", value.NewMap(
		"fun", "test.ping", "tgt", "*", "tgt_type", "glob", "all_minions", []any{"db1", "web1"}))
	r.Announce(jid, "web1")
	r.Answer(jid, "web1", true)
	if next := advance(r, jid, 2*time.Hour); next != tracker.NeedNothing {
		t.Errorf("between two waves, the next step is %d", next)
	}
	r.Want(jid, "running db1:pending web1:succeeded")
	if next := advance(r, jid, 1000*time.Hour); next != tracker.NeedProbe {
		t.Errorf("long after the last wave, the next step is %d", next)
	}
	endRound(r, jid, tracker.FindJob)
	r.Want(jid, "incomplete db1:no_response web1:succeeded")
	r.Announce(jid, "db1")
	r.Want(jid, "running db1:pending web1:succeeded")
}

func TestABatchWhoseMinionsAreNotAllKnownDoesNotSucceed(t *testing.T) {
	r := jobstest.New(t, jobstest.Hasty)
	jid := r.NewJID()
	r.Fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", []any{"web1"}, "tgt_type", "list",
		"minions", []any{"web1"})
	r.Fire("salt/batch/"+jid+"/new", "fun", "test.ping", "tgt", "web*", "total_minions", int64(2))
	r.Answer(jid, "web1", true)
	r.Fire("salt/batch/"+jid+"/halted", "fun", "test.ping", "tgt", "web*")
	r.Eventually(jid, "unknown web1:succeeded")
}

func TestAForgedBatchChangesNoOtherJob(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	r.OnPublish = func(link.Publication) (link.Ack, error) {
		return link.Ack{JID: r.NewJID(), Minions: []string{"web1"}}, nil
	}
	sent, err := r.Start(t.Context(), r.Admin,
		jobs.Request{Kind: api.KindLocal, Fun: "test.ping", Target: target.Spec{Tgt: []any{"web1"}, Type: target.List}})
	jobstest.Check(t, err)
	defer sent.Close()
	for _, jid := range []string{sent.JID, publishOn(r, "test.ping", "db1", "web1")} {
		r.Answer(jid, "db1", true)
		r.Answer(jid, "web1", true)
		r.Fire("salt/batch/"+jid+"/progress", "state", value.NewMap(
			"fun", "test.ping", "tgt", "vault*", "all_minions", []any{"vault1"}, "pending", []any{"vault1"},
			"batch_wait", 1e9))
		r.Want(jid, "succeeded db1:succeeded web1:succeeded")
	}
}

func TestAResourceThatWasAskedForAndSkippedIsSilent(t *testing.T) {
	for _, tgt := range []string{"T@dummy:fan or web1", "T@dummy or web1", "fan or web1", "L@fan or web1"} {
		load := normalize.ParseLoad("", value.NewMap("fun", []any{"test.ping"}, "tgt", tgt, "tgt_type", "compound"))
		if got := load.Bystanders([]string{"fan", "web1"}, func(id string) bool { return id == "fan" }); len(got) > 0 {
			t.Errorf("%s does not count %q", tgt, got)
		}
	}
}
