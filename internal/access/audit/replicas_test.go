//go:build external

package audit

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func TestReplicasRecordsNeverTurnUpBehindAReader(t *testing.T) {
	const writers, each = 8, 40
	url := servertest.PostgresURL(t)
	trails := []*Trail{open(t, storetest.Replica(t, url)), open(t, storetest.Replica(t, url))}
	trails[1].now = func() time.Time { return time.Now().Add(-time.Minute) }
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for i := range each {
				trails[w%2].Record(t.Context(), Entry{Subject: fmt.Sprint(w, i)})
			}
		})
	}
	var readings [][]string
	for range 10 {
		readings = append(readings, subjects(records(t, trails[0], Filter{})))
	}
	running.Wait()
	all := subjects(records(t, trails[1], Filter{}))
	distinct := slices.Compact(slices.Sorted(slices.Values(all)))
	if len(distinct) != writers*each || len(all) != len(distinct) {
		t.Fatalf("there are %d records, of which %d differ", len(all), len(distinct))
	}
	for _, seen := range readings {
		if !slices.Equal(seen, all[len(all)-len(seen):]) {
			t.Errorf("a reader saw %d records that are not the first %[1]d", len(seen))
		}
	}
}
