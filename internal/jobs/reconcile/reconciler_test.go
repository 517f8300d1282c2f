package reconcile_test

import (
	"errors"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/normalize"
)

const bothSucceeded = "succeeded db1:succeeded web1:succeeded"

func TestOnlyAWholeListingExpires(t *testing.T) {
	r := jobstest.New(t, "")
	// A caller may choose a jid in the future.
	jid := normalize.JIDAt(time.Now().Add(time.Hour))
	r.Store(jid, nil, "db1", "web1")
	r.Reconcile()
	r.With(func() { clear(r.Cached); r.CacheErr = errors.New("refused") })
	r.Reconcile()
	r.Want(jid, bothSucceeded)
	if r.Current() || r.History().Error == nil {
		t.Errorf("with the store down the history is %+v", r.History())
	}
	r.With(func() { r.CacheErr, r.Partial = nil, true })
	r.Reconcile()
	r.Want(jid, bothSucceeded)
	r.With(func() { r.Partial = false })
	r.Reconcile()
	r.Want(jid, "absent")
}

func TestABadRecordIsCountedOnce(t *testing.T) {
	r := jobstest.New(t, "")
	good, bad := r.NewJID(), r.NewJID()
	r.Store(good, nil, "db1", "web1")
	r.With(func() { r.Cached[bad] = normalize.Record{} })
	r.Reconcile()
	r.Reconcile()
	r.Want(good, bothSucceeded)
	if r.History().Skipped != 1 || r.History().Error != nil {
		t.Errorf("the history is %+v", r.History())
	}
}

func TestAJobThatWasNeverListedExpiresByAge(t *testing.T) {
	r := jobstest.New(t, "keep_jobs_seconds: 3600")
	old, young := normalize.JIDAt(time.Now().Add(-2*time.Hour)), r.NewJID()
	r.Answer(old, "web1", true, "schedule", "s")
	r.Answer(young, "web1", true, "schedule", "s")
	r.Reconcile()
	r.Want(old, "absent")
	r.Want(young, "succeeded web1:succeeded")
}

func TestJobsAgeByTheRetentionClock(t *testing.T) {
	r, twoHoursAgo := jobstest.New(t, "keep_jobs_seconds: 3600"), time.Now().Add(-2*time.Hour)
	r.RetentionNow = func() time.Time { return twoHoursAgo }
	r.Restart()
	jid := normalize.JIDAt(twoHoursAgo)
	r.Answer(jid, "web1", true, "schedule", "s")
	r.Reconcile()
	r.Want(jid, "succeeded web1:succeeded")
}

// A row whose flag is no boolean fails any pass that reads it. PostgreSQL would refuse to store one.
func TestAPassReadsNoRowWithinTheRetention(t *testing.T) {
	r := jobstest.NewOn(t, storetest.Open(t, store.SQLite), "")
	r.Retention = retention.Rule{For: 24 * time.Hour}.Always
	r.Restart()
	kept, old := normalize.JIDAt(time.Now().Add(-time.Hour)), normalize.JIDAt(time.Now().Add(-48*time.Hour))
	r.Store(kept, nil, "db1", "web1")
	r.Store(old, nil, "db1", "web1")
	r.Reconcile()
	r.With(func() { clear(r.Cached) })
	_, err := r.DB.Exec(t.Context(), `UPDATE jobs SET cached = 'unreadable' WHERE jid = $1`, kept)
	jobstest.Check(t, err)
	r.Reconcile()
	if failure := r.History().Error; failure != nil {
		t.Errorf("the pass failed: %s", *failure)
	}
	r.Want(old, "absent")
}

func TestAStoreThatWasNeverReadIsNoEmptyHistory(t *testing.T) {
	r := jobstest.New(t, "")
	r.With(func() { r.CacheErr = errors.New("refused") })
	r.Restart()
	_, listErr := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10)
	_, jobErr := r.Job(t.Context(), r.Admin, r.NewJID(), 0)
	_, statsErr := r.Stats(t.Context(), r.Admin, jobs.Filter{}, jobs.Buckets{Length: time.Hour})
	for _, err := range []error{listErr, jobErr, statsErr} {
		if !errors.Is(err, api.Unavailable) {
			t.Errorf("a read gave %v", err)
		}
	}
}

func TestTheIndexIsCurrentOnlyWithoutAGap(t *testing.T) {
	r := jobstest.New(t, "")
	if !r.Current() {
		t.Fatal("it is not current after the backfill")
	}
	r.Listener().Disconnected(errors.New("gone"))
	r.Reconcile()
	missed := r.NewJID()
	r.Store(missed, nil, "db1", "web1")
	r.Want(missed, bothSucceeded)
	if r.Current() {
		t.Error("it is current while the bus is down")
	}
	r.Listener().Connected()
	r.Until(r.Current)
	if !r.Current() {
		t.Error("it is not current after the gap")
	}
}

func TestAnIdleGatewayLeavesTheMasterAlone(t *testing.T) {
	r := jobstest.New(t, "")
	r.With(func() { r.Indirect = true })
	r.ReconcileEvery = time.Millisecond
	r.Restart()
	listings := func() (n int) {
		r.With(func() { n = r.Listings })
		return n
	}
	before := listings()
	time.Sleep(300 * time.Millisecond)
	// The pass for the connection may follow the one that start waited for.
	idle := listings()
	if idle > before+1 {
		t.Fatalf("an idle gateway listed the cache %d times", idle-before)
	}
	r.Announce(r.NewJID(), "web1")
	r.Until(func() bool { return listings() > idle })
	if listings() == idle {
		t.Error("a busy gateway does not reconcile")
	}
}
