package index

import (
	"fmt"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func job(i int, status api.JobStatus, minion string, labels ...Term) Change {
	return Change{
		JID: fmt.Sprintf("%06d", i), Started: epoch.Add(time.Duration(i) * time.Second), Body: []byte{1},
		Shape: Shape{Kind: api.KindLocal, Fun: "test.ping", Status: status}, Labels: labels, Minions: []string{minion}, Returns: []Return{{Minion: minion}},
	}
}

// Any two of a, b and web1 are together in a quarter of these jobs, and all three only in the oldest, which alone has failed.
func fillWithPairs(t *testing.T, x *Index, jobs int) (a, b Term) {
	t.Helper()
	a, b = labels[0], labels[1]
	changes := []Change{job(0, api.JobFailed, "web1", a, b)}
	for i := 1; i < jobs; i++ {
		changes = append(changes, []Change{
			job(i, api.JobSucceeded, "db1", a, b), job(i, api.JobSucceeded, "web1", a), job(i, api.JobSucceeded, "web1", b), job(i, api.JobSucceeded, "db1"),
		}[i%4])
	}
	check(t, x.Write(t.Context(), changes))
	return a, b
}

func TestThreeCommonFiltersWalkOnlyTheJobsThatPassAll(t *testing.T) {
	x := open(t, storetest.Open(t, store.SQLite))
	a, b := fillWithPairs(t, x, 200)
	walked := 0
	for _, terms := range (Filter{Minion: "web1", Labels: []Term{a, b}}).searches() {
		terms, ok, err := x.rarestFirst(t.Context(), terms)
		check(t, err)
		if ok {
			n, err := store.One(t.Context(), x.db, store.Column[int], `SELECT COUNT(*) FROM job_terms WHERE term = $1`, int64(terms[0]))
			check(t, err)
			walked += n
		}
	}
	if walked != 1 {
		t.Errorf("the searches walk %d jobs", walked)
	}
}
