package jobs

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

var ping = Request{Fun: "test.ping", Target: target.Spec{Tgt: "*"}}

func TestReturnsThatOvertakeTheAcknowledgement(t *testing.T) {
	r := newRig(t, "")
	r.publish = func(link.Publication) (link.Ack, error) {
		jid, other := r.newJID(), r.newJID()
		r.announce(jid, "web1")
		r.answer(other, "db1", "not ours")
		r.answer(jid, "web1", value.NewMap("password", "live"))
		check(t, r.tracker.flush(t.Context()))
		return link.Ack{JID: jid, Minions: []string{"web1"}}, nil
	}
	streamed := ping
	streamed.Stream = true
	run, err := r.Start(t.Context(), r.admin, streamed)
	check(t, err)
	defer run.Close()
	e, err := run.Next(t.Context())
	check(t, err)
	if _, end := run.Next(t.Context()); e.Data.Map("return").Text("password") != "live" || !errors.Is(end, io.EOF) {
		t.Errorf("the stream gave %v, then %v", e, end)
	}
	job, err := run.Result(t.Context(), r.admin)
	check(t, err)
	if got := string(job.Returns.Items[0].Value); got != `{"password":"********"}` {
		t.Errorf("the stored value is %s", got)
	}
}

func TestOurOwnReadsAreHiddenAndNotKept(t *testing.T) {
	r := newRig(t, "")
	results := make(chan any)
	go func() {
		result, err := r.ReadMinion(t.Context(), "web1", link.Call{Fun: "cp.get_file_str"})
		if err != nil {
			result = err
		}
		results <- result
	}()
	var own api.JobList
	r.until(func() bool {
		own, _ = r.List(t.Context(), r.admin, Filter{Housekeeping: true}, "", 10)
		return len(own.Items) == 1
	})
	jid := own.Items[0].JID
	r.answer(jid, "web1", "content")
	if result := <-results; result != "content" {
		t.Errorf("the read gave %v", result)
	}
	shown, listErr := r.List(t.Context(), r.admin, Filter{}, "", 10)
	ret, err := r.Return(t.Context(), r.admin, jid, "web1")
	check(t, errors.Join(listErr, err))
	if len(shown.Items) != 0 || string(ret.Value) != "null" || ret.Status != api.ReturnSucceeded {
		t.Errorf("the history shows %+v, with the return %+v", shown.Items, ret)
	}
}

func TestAMinionCannotSpeakForOthers(t *testing.T) {
	r := newRig(t, "")
	jid := r.newJID()
	r.announce(jid, "db1", "web1")
	r.answer(jid, "web1", false, "retcode", int64(1), "user", "mallory", "fun", "cmd.run")
	r.answer(jid, "web1", true)
	r.answer(jid, "web1", true, "id", "db1")
	r.answer(jid, "extra", true)
	r.want(jid, "running db1:pending extra:succeeded web1:failed")
	job, err := r.Job(t.Context(), r.admin, jid, 0)
	check(t, err)
	if *job.User != "ann" || *job.Fun != "test.ping" || *job.Counts.Expected != 3 {
		t.Errorf("the job became %+v", job)
	}
	if !slices.Equal(r.heard, []string{"web1", "extra"}) {
		t.Errorf("OnReturn heard %q", r.heard)
	}
}

func TestAChosenJIDMustBeNew(t *testing.T) {
	r := newRig(t, "")
	r.publish = func(p link.Publication) (link.Ack, error) {
		return link.Ack{JID: p.JID, Minions: []string{"web1"}}, nil
	}
	chosen := ping
	chosen.JID = r.newJID()
	run, err := r.Start(t.Context(), r.admin, chosen)
	check(t, err)
	run.Close()
	if _, err := r.Start(t.Context(), r.admin, chosen); !errors.Is(err, api.Conflict) {
		t.Errorf("the second use gave %v", err)
	}
}

func TestSyndicsAddMinions(t *testing.T) {
	r := newRig(t, "order_masters: true\nsyndic_wait: 3600")
	jid := r.newJID()
	r.announce(jid, "web1")
	r.answer(jid, "web1", true)
	r.want(jid, "running web1:succeeded")
	r.fire("syndic/east/"+jid, "minions", []any{"far1"})
	r.want(jid, "running far1:pending web1:succeeded")

	r.restart()
	r.answer(jid, "far1", true)
	r.want(jid, "succeeded far1:succeeded web1:succeeded")
	r.fire("syndic/west/salt/job/"+jid+"/new", "minions", []any{"far2"})
	r.want(jid, "running far1:succeeded far2:pending web1:succeeded")
}

func TestAScheduledJobIsWholeInItsReturn(t *testing.T) {
	r := newRig(t, "")
	jid := r.newJID()
	r.answer(jid, "web1", true, "schedule", "heartbeat")
	r.want(jid, "succeeded web1:succeeded")
}

func TestConcurrentWheelCallsKeepTheirArgumentsApart(t *testing.T) {
	r := newRig(t, "")
	wheel := func(jid, step, user string, more ...any) {
		r.fire("salt/wheel/"+jid+"/"+step, append([]any{"fun", "wheel.key.finger", "user", user}, more...)...)
	}
	arguments := func() (all []string) {
		list, err := r.List(t.Context(), r.admin, Filter{}, "", 10)
		check(t, err)
		for _, job := range list.Items {
			all = append(all, *job.User+string(job.Arg))
		}
		return all
	}
	alone, ann, bob := r.newJID(), r.newJID(), r.newJID()
	wheel(alone, "new", "cy", "tag", "t")
	wheel(r.newJID(), "new", "UNKNOWN", "fun_args", []any{"c"})
	wheel(alone, "ret", "cy", "tag", "t", "return", true, "success", true)
	wheel(ann, "new", "ann", "tag", "t")
	wheel(bob, "new", "bob", "tag", "t")
	wheel(r.newJID(), "new", "UNKNOWN", "fun_args", []any{"b"})
	wheel(r.newJID(), "new", "UNKNOWN", "fun_args", []any{"a"})
	if got, want := arguments(), []string{"bobnull", "annnull", `cy["c"]`}; !slices.Equal(got, want) {
		t.Errorf("the jobs are %q, want %q", got, want)
	}
}

func TestAPageOfLargeReturnsEndsEarly(t *testing.T) {
	r := newRig(t, "")
	jid, large := r.newJID(), strings.Repeat("x", maxPageBytes/2)
	r.announce(jid, "a", "b", "c")
	for _, minion := range []string{"a", "b", "c"} {
		r.answer(jid, minion, large)
	}
	page, err := r.Returns(t.Context(), r.admin, jid, ReturnQuery{Limit: 100})
	check(t, err)
	if len(page.Items) != 2 || page.NextCursor == nil {
		t.Errorf("the page has %d returns and the cursor %v", len(page.Items), page.NextCursor)
	}
}

func TestAJobOnAWholeFleet(t *testing.T) {
	r := newRig(t, "timeout: 3600")
	minions := make([]string, 3000)
	for i := range minions {
		minions[i] = fmt.Sprintf("m%04d", i)
	}
	r.publish = func(link.Publication) (link.Ack, error) {
		return link.Ack{JID: r.newJID(), Minions: minions}, nil
	}
	run, err := r.Start(t.Context(), r.admin, ping)
	check(t, err)
	defer run.Close()
	for i, minion := range minions {
		r.answer(run.JID, minion, true, "retcode", int64(i%2))
	}
	job, err := run.Result(t.Context(), r.admin)
	check(t, err)
	if job.Counts.Failed != 1500 || job.Counts.Succeeded != 1500 || len(job.Returns.Items) != firstPage || job.Returns.NextCursor == nil {
		t.Errorf("the counts are %+v, with %d returns", job.Counts, len(job.Returns.Items))
	}
}

func TestNothingIsLostWhileTheIndexCannotBeWritten(t *testing.T) {
	r := newRig(t, "")
	alter := func(statement string) {
		_, err := r.DB.Exec(t.Context(), statement)
		check(t, err)
	}
	alter(`ALTER TABLE job_returns RENAME TO away`)
	jid := r.newJID()
	r.announce(jid, "web1")
	r.answer(jid, "web1", true)
	if _, err := r.List(t.Context(), r.admin, Filter{}, "", 10); !errors.Is(err, api.Unavailable) {
		t.Errorf("the listing gave %v", err)
	}
	alter(`ALTER TABLE away RENAME TO job_returns`)
	r.want(jid, "succeeded web1:succeeded")
}

func TestADamagedRowLeavesTheListingWhole(t *testing.T) {
	r := newRig(t, "")
	damaged, sound := r.newJID(), r.newJID()
	r.answer(damaged, "web1", true)
	r.answer(sound, "web1", true)
	check(t, r.tracker.flush(t.Context()))
	_, err := r.DB.Exec(t.Context(), `UPDATE jobs SET body = $1 WHERE jid = $2`, []byte("\xc1"), damaged)
	check(t, err)
	list, err := r.List(t.Context(), r.admin, Filter{}, "", 10)
	check(t, err)
	if len(list.Items) != 1 || list.Items[0].JID != sound {
		t.Errorf("the listing is %+v", list.Items)
	}
}

func TestChangesNamesWhatWasWritten(t *testing.T) {
	r := newRig(t, "")
	_, start, known := r.Changes(t.Context(), 0)
	jid := r.newJID()
	r.answer(jid, "web1", true)
	jids, now, ok := r.Changes(t.Context(), start)
	if known || !ok || !slices.Equal(jids, []string{jid}) {
		t.Errorf("the changes are %q, %v; from 0 they were known: %v", jids, ok, known)
	}
	r.store(jid, nil)
	r.reconcile()
	r.with(func() { clear(r.cached) })
	r.reconcile()
	if _, _, ok := r.Changes(t.Context(), now); ok {
		t.Error("an expiry went unnoticed")
	}
}
