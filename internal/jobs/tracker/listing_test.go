package tracker_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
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
