package jobs

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// publishOn announces a job, and waits until it knows the fleet's resources.
func (r *rig) publishOn(fun string, ids ...string) string {
	jid := r.newJID()
	r.fire("salt/job/"+jid+"/new", "fun", fun, "arg", []any{}, "tgt", "*", "tgt_type", "glob", "minions", value.FromStrings(ids))
	r.advance(jid, 0)
	return jid
}

// endRound ends a round of probes, in which web1 has given these answers.
func (r *rig) endRound(jid, fun string, answers ...any) {
	for _, answer := range answers {
		r.answer(r.newJID(), "web1", answer, "fun", fun, "fun_args", normalize.FindProcessArguments(jid))
	}
	r.tracker.lock(r.t.Context())
	defer r.tracker.unlock()
	j, bus := r.tracker.jobs[jid], r.tracker.inbox.State()
	j.askedIn, j.due = bus.Epoch, time.Now().Add(-time.Second)
	r.tracker.advance(j, time.Now(), bus)
}

func TestAStateRunMayBeQueued(t *testing.T) {
	busy, idle := []any{value.NewMap("fun", "state.apply", "jid", "20010203040506070809")}, []any{}
	for want, rounds := range map[string][][]any{
		"running web1:pending":        {{busy}, {idle}, {busy}, {idle}},
		"unknown web1:unknown":        {{busy}, nil},
		"incomplete web1:no_response": {{busy}, {idle}, {idle}},
	} {
		r := newRig(t, manual)
		jid := r.publishOn("state.apply", "web1")
		for _, answers := range rounds {
			r.endRound(jid, runningJobs, answers...)
		}
		r.want(jid, want)
	}
}

func resourceRig(t *testing.T) *rig {
	r := newRig(t, manual)
	r.fleet = target.Fleet{Minions: []target.Minion{{ID: "web1"}}, Resources: []target.Resource{{ID: "fan", Minion: "web1"}}}
	return r
}

func TestTheSearchForAResourcesProcess(t *testing.T) {
	for want, answer := range map[string]any{
		"running fan:pending web1:succeeded":        []any{int64(42)},
		"incomplete fan:no_response web1:succeeded": nil,
		"unknown fan:unknown web1:succeeded":        "'ps.pgrep' is not available.",
	} {
		r := resourceRig(t)
		jid := r.publishOn("test.sleep", "fan", "web1")
		r.answer(jid, "web1", true)
		r.endRound(jid, normalize.FindProcess, answer)
		r.want(jid, want)
	}
}

func TestAKillOfOneProcessAmongSeveral(t *testing.T) {
	r := resourceRig(t)
	jid := r.publishOn("test.sleep", "fan", "web1")
	kill, err := r.KillRequest(t.Context(), r.admin, jid)
	check(t, err)
	if got := value.Strings(kill.Target.Tgt); !slices.Equal(got, []string{"web1"}) {
		t.Errorf("the kill goes to %q", got)
	}
	r.answer(r.newJID(), "web1", "Signal 9 sent to job "+jid+" at pid 42", "fun", killJob)
	r.eventually(jid, "unknown fan:unknown web1:unknown")
}

func TestABatchWhoseCommandDies(t *testing.T) {
	r := newRig(t, manual)
	jid := r.newJID()
	r.fire("salt/batch/"+jid+"/new", "state", value.NewMap(
		"fun", "test.ping", "tgt", "*", "tgt_type", "glob", "all_minions", []any{"db1", "web1"}))
	r.announce(jid, "web1")
	r.fire("salt/job/"+jid+"/start/db1", "id", "db1", "cmd", "_minion_event", "data", value.NewMap("jid", jid))
	r.answer(jid, "web1", true)
	if next := r.advance(jid, 2*time.Hour); next != stepNone {
		t.Errorf("between two waves, the next step is %d", next)
	}
	r.want(jid, "running db1:pending web1:succeeded")
	if next := r.advance(jid, 1000*time.Hour); next != stepProbe {
		t.Errorf("long after the last wave, the next step is %d", next)
	}
	r.endRound(jid, findJob)
	r.want(jid, "incomplete db1:no_response web1:succeeded")
	r.announce(jid, "db1")
	r.want(jid, "running db1:pending web1:succeeded")
}

func TestABatchWhoseMinionsAreNotAllKnownDoesNotSucceed(t *testing.T) {
	r := newRig(t, hasty)
	jid := r.newJID()
	r.fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", []any{"web1"}, "tgt_type", "list", "minions", []any{"web1"})
	r.fire("salt/batch/"+jid+"/new", "fun", "test.ping", "tgt", "web*", "total_minions", int64(2))
	r.answer(jid, "web1", true)
	r.fire("salt/batch/"+jid+"/halted", "fun", "test.ping", "tgt", "web*")
	r.eventually(jid, "unknown web1:succeeded")
}

func TestAForgedBatchChangesNoOtherJob(t *testing.T) {
	r := newRig(t, manual)
	r.publish = func(link.Publication) (link.Ack, error) {
		return link.Ack{JID: r.newJID(), Minions: []string{"web1"}}, nil
	}
	sent, err := r.Start(t.Context(), r.admin, Request{Kind: api.KindLocal, Fun: "test.ping", Target: listOf([]string{"web1"})})
	check(t, err)
	defer sent.Close()
	for _, jid := range []string{sent.JID, r.publishOn("test.ping", "db1", "web1")} {
		r.answer(jid, "db1", true)
		r.answer(jid, "web1", true)
		r.fire("salt/batch/"+jid+"/progress", "state", value.NewMap(
			"fun", "test.ping", "tgt", "vault*", "all_minions", []any{"vault1"}, "pending", []any{"vault1"}, "batch_wait", 1e9))
		r.want(jid, "succeeded db1:succeeded web1:succeeded")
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

func TestAListMustNotReachTheOtherOwnerOfASharedID(t *testing.T) {
	r := newRig(t, manual)
	r.fleet = target.Fleet{
		Minions:   []target.Minion{{ID: "db1"}, {ID: "web1"}},
		Resources: []target.Resource{{ID: "db1", Type: "dummy", Minion: "web1"}},
	}
	for tgt, refused := range map[string]bool{"T@dummy:db1": true, "M@db1": true, "T@dummy or M@db1": false} {
		err := r.CheckList(t.Context(), target.Spec{Tgt: tgt, Type: target.Compound}, []string{"db1"})
		if errors.Is(err, api.Conflict) != refused {
			t.Errorf("%s gave %v", tgt, err)
		}
	}
}

func TestARightOnSomeMinionsDoesNotCoverATargetOfResources(t *testing.T) {
	r := resourceRig(t)
	settings := value.NewMap("external_auth", value.NewMap("pam", value.NewMap(
		"ann", []any{"test.ping", value.NewMap("db*", []any{"cmd.run"})})))
	ann := auth.NewCaller(link.Token{Name: "ann", Eauth: "pam"}, func() *value.Map { return settings })
	_, err := r.Start(t.Context(), ann, Request{
		Kind: api.KindLocal, Fun: []any{"test.ping", "cmd.run"}, Arg: []any{[]any{}, []any{"id"}},
		Target: target.Spec{Tgt: "dummy", Type: target.ResourceType},
	})
	if !errors.Is(err, api.Forbidden) {
		t.Errorf("got %v", err)
	}
}
