//go:build external

package retention

import (
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func TestTheLongestRetentionOfARunningReplicaWins(t *testing.T) {
	o := &operator{T: t, db: storetest.Replica(t, servertest.PostgresURL(t))}
	rounds := func(n int, replicas ...*Policy) {
		for range n {
			for _, p := range replicas {
				testkit.Check(t, p.settle(t.Context()))
			}
		}
	}
	without := o.start(nil)
	long := o.start(new(2 * time.Hour))
	o.want(without, "2h0m0s")
	short := o.start(new(time.Hour))
	rounds(3*quietRounds, long, short)
	rounds(quietRounds-1, short)
	o.want(short, "2h0m0s")
	rounds(2, short)
	o.want(without, "1h0m0s", "2h0m0s to 1h0m0s")
}
