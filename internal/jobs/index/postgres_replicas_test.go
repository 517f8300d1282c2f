//go:build external

package index

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func TestReplicasThatWriteAtOnceKeepCountsAndTermsTrue(t *testing.T) {
	const jobs = 20
	ctx, url := t.Context(), servertest.PostgresURL(t)
	var writing sync.WaitGroup
	var x *Index
	for replica, status := range statuses {
		x = open(t, storetest.Replica(t, url))
		mine := x
		writing.Go(func() {
			for round := range 3 * jobs {
				i := round * (2*replica + 1) % jobs
				err := mine.Write(ctx, []Change{job(i, status, "web1", labels[0]), job(jobs-1-i, status, "web1", labels[0])})
				if round%7 == replica {
					seq := seqAt(job(i, "", "").Started)
					err = errors.Join(err, mine.Delete(ctx, []int64{seq}), mine.Tidy(ctx), mine.Sweep(ctx))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing.Wait()
	total := 0
	for _, status := range statuses {
		shapes := Shapes{Statuses: []api.JobStatus{status}}
		listed := paged(t, x, Filter{Shapes: shapes})
		byTerms := paged(t, x, Filter{Shapes: shapes, Minion: "web1", Labels: labels[:1]})
		counts, err := x.Counts(ctx, shapes, epoch, epoch.Add(time.Hour))
		check(t, err)
		if counted := append(counts, Count{})[0].Jobs; counted != len(listed) || !slices.Equal(listed, byTerms) {
			t.Errorf("%s: %d jobs are counted, %q listed, and %q found by their terms", status, counted, listed, byTerms)
		}
		total += len(listed)
	}
	if all := paged(t, x, Filter{}); len(all) != total || total == 0 {
		t.Errorf("there are %d jobs, and %d have a status", len(all), total)
	}
}
