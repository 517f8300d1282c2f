package jobs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
)

func TestAPageOfLargeReturnsEndsEarly(t *testing.T) {
	r := jobstest.New(t, "")
	jid, large := r.NewJID(), strings.Repeat("x", jobs.MaxPageBytes/2)
	r.Announce(jid, "a", "b", "c")
	for _, minion := range []string{"a", "b", "c"} {
		r.Answer(jid, minion, large)
	}
	page, err := r.Returns(t.Context(), r.Admin, jid, jobs.ReturnQuery{Limit: 100})
	jobstest.Check(t, err)
	if len(page.Items) != 2 || page.NextCursor == nil {
		t.Errorf("the page has %d returns and the cursor %v", len(page.Items), page.NextCursor)
	}
}

func TestADamagedRowLeavesTheListingWhole(t *testing.T) {
	r := jobstest.New(t, "")
	damaged, sound := r.NewJID(), r.NewJID()
	r.Answer(damaged, "web1", true)
	r.Answer(sound, "web1", true)
	jobstest.Check(t, r.Tracker.Flush(t.Context()))
	_, err := r.DB.Exec(t.Context(), `UPDATE jobs SET body = $1 WHERE jid = $2`, []byte("\xc1"), damaged)
	jobstest.Check(t, err)
	list, err := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10)
	jobstest.Check(t, err)
	if len(list.Items) != 1 || list.Items[0].JID != sound {
		t.Errorf("the listing is %+v", list.Items)
	}
}

func TestChangesNamesWhatWasWritten(t *testing.T) {
	r := jobstest.New(t, "")
	_, start, known := r.Changes(t.Context(), 0)
	jid := r.NewJID()
	r.Answer(jid, "web1", true)
	jids, now, ok := r.Changes(t.Context(), start)
	if known || !ok || !slices.Equal(jids, []string{jid}) {
		t.Errorf("the changes are %q, %v; from 0 they were known: %v", jids, ok, known)
	}
	r.Store(jid, nil)
	r.Reconcile()
	r.With(func() { clear(r.Cached) })
	r.Reconcile()
	if _, _, ok := r.Changes(t.Context(), now); ok {
		t.Error("an expiry went unnoticed")
	}
}
