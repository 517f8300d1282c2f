package demo

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/saltgate/saltgate/internal/salt/sim"
)

// choreInterval is how often somebody on the master's host runs a job.
const choreInterval = 6 * time.Second

// Live keeps the fleet busy until ctx ends. Operators use the gateway at url, so that it has rollouts, tokens and an
// audit trail, and routine jobs go on at the master.
func Live(ctx context.Context, master *sim.Master, url string, minions int) error {
	if err := operate(ctx, url); err != nil && ctx.Err() == nil {
		return err
	}
	h := history{fleet: fleet(min(minions, 100)), random: rand.New(rand.NewPCG(3, 4))}
	for tick := time.Tick(choreInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		// A highstate would mend the drift that the demo is to show.
		// A chore fails only if its minions' keys have been deleted.
		if job := h.routine(); !isHighstate(job) {
			_, _ = master.Salt(job)
		}
	}
}

func isHighstate(job sim.Job) bool { return job.Fun == "state.apply" && len(job.Arg) == 0 }
