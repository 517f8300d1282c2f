package jobs

import (
	"errors"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

const bothSucceeded = "succeeded db1:succeeded web1:succeeded"

func TestOnlyAWholeListingExpires(t *testing.T) {
	r := newRig(t, "")
	// A caller may choose a jid in the future.
	jid := normalize.JIDAt(time.Now().Add(time.Hour))
	r.store(jid, nil, "db1", "web1")
	r.reconcile()
	r.with(func() { clear(r.cached); r.cacheErr = errors.New("refused") })
	r.reconcile()
	r.want(jid, bothSucceeded)
	if r.Current() || r.History().Error == nil {
		t.Errorf("with the store down the history is %+v", r.History())
	}
	r.with(func() { r.cacheErr, r.partial = nil, true })
	r.reconcile()
	r.want(jid, bothSucceeded)
	r.with(func() { r.partial = false })
	r.reconcile()
	r.want(jid, "absent")
}

func TestABadRecordIsCountedOnce(t *testing.T) {
	r := newRig(t, "")
	good, bad := r.newJID(), r.newJID()
	r.store(good, nil, "db1", "web1")
	r.with(func() { r.cached[bad] = normalize.Record{} })
	r.reconcile()
	r.reconcile()
	r.want(good, bothSucceeded)
	if r.History().Skipped != 1 || r.History().Error != nil {
		t.Errorf("the history is %+v", r.History())
	}
}

func TestAJobThatWasNeverListedExpiresByAge(t *testing.T) {
	r := newRig(t, "keep_jobs_seconds: 3600")
	old, young := normalize.JIDAt(time.Now().Add(-2*time.Hour)), r.newJID()
	r.answer(old, "web1", true, "schedule", "s")
	r.answer(young, "web1", true, "schedule", "s")
	r.reconcile()
	r.want(old, "absent")
	r.want(young, "succeeded web1:succeeded")
}

func TestJobsAgeByTheRetentionClock(t *testing.T) {
	r, twoHoursAgo := newRig(t, "keep_jobs_seconds: 3600"), time.Now().Add(-2*time.Hour)
	r.stop()
	r.RetentionNow = func() time.Time { return twoHoursAgo }
	r.start(r.Options)
	jid := normalize.JIDAt(twoHoursAgo)
	r.answer(jid, "web1", true, "schedule", "s")
	r.reconcile()
	r.want(jid, "succeeded web1:succeeded")
}

func TestAStoreThatWasNeverReadIsNoEmptyHistory(t *testing.T) {
	r := newRig(t, "")
	r.with(func() { r.cacheErr = errors.New("refused") })
	r.restart()
	_, listErr := r.List(t.Context(), r.admin, Filter{}, "", 10)
	_, jobErr := r.Job(t.Context(), r.admin, r.newJID(), 0)
	_, statsErr := r.Stats(t.Context(), r.admin, Filter{}, time.Hour)
	for _, err := range []error{listErr, jobErr, statsErr} {
		if !errors.Is(err, api.Unavailable) {
			t.Errorf("a read gave %v", err)
		}
	}
}

func TestTheIndexIsCurrentOnlyWithoutAGap(t *testing.T) {
	r := newRig(t, "")
	if !r.Current() {
		t.Fatal("it is not current after the backfill")
	}
	r.Listener().Disconnected(errors.New("gone"))
	r.reconcile()
	missed := r.newJID()
	r.store(missed, nil, "db1", "web1")
	r.want(missed, bothSucceeded)
	if r.Current() {
		t.Error("it is current while the bus is down")
	}
	r.Listener().Connected()
	r.until(r.Current)
	if !r.Current() {
		t.Error("it is not current after the gap")
	}
}

func TestAnIdleGatewayLeavesTheMasterAlone(t *testing.T) {
	r := newRig(t, "")
	r.with(func() { r.indirect = true })
	r.stop()
	often := r.Options
	often.ReconcileEvery = time.Millisecond
	r.start(often)
	listings := func() (n int) {
		r.with(func() { n = r.listings })
		return n
	}
	before := listings()
	time.Sleep(300 * time.Millisecond)
	// The pass for the connection may follow the one that start waited for.
	idle := listings()
	if idle > before+1 {
		t.Fatalf("an idle gateway listed the cache %d times", idle-before)
	}
	r.announce(r.newJID(), "web1")
	r.until(func() bool { return listings() > idle })
	if listings() == idle {
		t.Error("a busy gateway does not reconcile")
	}
}

func TestAnIntentIsSettledAndNeverResent(t *testing.T) {
	r := newRig(t, "")
	var sent []link.Publication
	failure := api.MasterUnavailable
	r.publish = func(p link.Publication) (link.Ack, error) {
		sent = append(sent, p)
		return link.Ack{}, failure.Errorf("no answer")
	}
	once := ping
	once.Key = "k"
	wantStart := func(code api.Code, sends int) {
		t.Helper()
		if _, err := r.Start(t.Context(), r.admin, once); !errors.Is(err, code) || len(sent) != sends {
			t.Fatalf("got %v after %d sends, want %s after %d", err, len(sent), code, sends)
		}
	}
	wantStart(api.MasterUnavailable, 1)
	if _, err := r.Settle(t.Context(), "admin", "k"); !errors.Is(err, api.NotFound) {
		t.Errorf("a job that was not sent settles as %v", err)
	}
	failure = api.OutcomeUnknown
	wantStart(api.OutcomeUnknown, 2)
	r.restart()
	wantStart(api.OutcomeUnknown, 2)

	jid := r.newJID()
	r.store(jid, sent[1].Options.Get("metadata"), "db1", "web1")
	run, err := r.Start(t.Context(), r.admin, once)
	check(t, err)
	defer run.Close()
	job, err := run.Wait(t.Context())
	check(t, err)
	if job.JID != jid || job.Status != api.JobSucceeded || string(job.Metadata) != "null" || len(sent) != 2 {
		t.Errorf("the intent became %+v after %d sends", job, len(sent))
	}
}
