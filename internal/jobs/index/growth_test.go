package index

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
)

func job(i int, status api.JobStatus, minion string, labels ...Term) Change {
	return Change{
		JID: fmt.Sprintf("%06d", i), Started: epoch.Add(time.Duration(i) * time.Second), Body: []byte{1},
		Shape:  Shape{Kind: api.KindLocal, Fun: "test.ping", Status: status},
		Labels: labels, Returns: []Return{{Minion: minion}},
	}
}

func TestAFilterWalksItsRarestTerm(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		// The first two are both too common to be counted.
		every, third, rare, absent := labels[0], labels[1], labels[2], labels[3]
		var changes []Change
		for i := range 4 * sampleSize {
			c := job(i, api.JobSucceeded, "web1", every)
			if i%3 == 0 {
				c.Labels = append(c.Labels, third)
			}
			if i%100 == 0 {
				c.Labels = append(c.Labels, rare)
			}
			changes = append(changes, c)
		}
		check(t, x.Write(t.Context(), changes))
		got, err := x.rarestFirst(t.Context(), []Term{every, third, absent, rare})
		check(t, err)
		if want := []Term{absent, rare, third, every}; !slices.Equal(got, want) {
			t.Errorf("the order is %v, want %v", got, want)
		}
	})
}
