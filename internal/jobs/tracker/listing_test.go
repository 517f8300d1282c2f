package tracker_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/store"
)

func TestAListPassesABurstButHasEachStartAndEnd(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	old := publishOn(r, "test.ping", "web1")
	r.Answer(old, "web1", true)
	jobstest.Check(t, r.Tracker.CatchUp(t.Context()))

	// The old job has left the memory, so its further returns wait until it can be loaded.
	resume := r.Tracker.HoldLoads()
	defer resume()
	for n := range tracker.BurstEvents + 1 {
		r.Answer(old, fmt.Sprint("late", n), true)
	}
	jid := publishOn(r, "test.ping", "web1")
	wantNewest := func(status api.JobStatus) {
		t.Helper()
		r.Tracker.OnOwner(func() {})
		list, err := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 1)
		jobstest.Check(t, err)
		if newest := list.Items[0]; newest.JID != jid || newest.Status != status {
			t.Errorf("the newest job is %s and %s, want %s and %s", newest.JID, newest.Status, jid, status)
		}
	}
	wantNewest(api.JobRunning)
	r.Answer(jid, "web1", true)
	wantNewest(api.JobSucceeded)
}

func TestAListDoesNotWaitForTheRowsOfAFleet(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	fleet := make([]string, tracker.BurstMinions+1)
	for n := range fleet {
		fleet[n] = fmt.Sprint("web", n)
	}
	want := func(status api.JobStatus, count int) {
		t.Helper()
		r.Tracker.OnOwner(func() {})
		list, err := r.List(t.Context(), r.Admin, jobs.Filter{Statuses: []api.JobStatus{status}}, "", 10)
		jobstest.Check(t, err)
		if len(list.Items) != count {
			t.Errorf("%d jobs are %s, want %d", len(list.Items), status, count)
		}
	}
	// While this transaction is open, the tracker's own cannot begin.
	withoutWrites := func(fn func()) {
		jobstest.Check(t, r.DB.Lane("jobs").Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(t.Context(), `UPDATE job_writer SET epoch = epoch`)
			fn()
			return err
		}))
	}

	var jid string
	withoutWrites(func() {
		jid = publishOn(r, "test.ping", fleet...)
		want(api.JobRunning, 1)
	})
	jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
	withoutWrites(func() {
		for _, minion := range fleet {
			r.Answer(jid, minion, true)
		}
		want(api.JobRunning, 0)
		want(api.JobSucceeded, 1)
	})
}
