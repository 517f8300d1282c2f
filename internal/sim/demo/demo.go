// Package demo fills the simulator with a believable fleet, state tree and week of history.
// The history is made by running jobs in the past, so it agrees with the files and the fleet.
package demo

import (
	"context"
	"embed"
	"os"
	"time"

	"github.com/saltgate/saltgate/internal/sim"
)

// MinMinions is the smallest fleet that has every role and every kind of trouble.
const MinMinions = len(roles)

// span is how far back the history goes.
const span = 7 * 24 * time.Hour

// settings keep the history for 30 days, and find a silent minion in seconds.
const settings = `id: salt.example.com
job_cache_store_endtime: true
keep_jobs_seconds: 2592000
timeout: 2
gather_job_timeout: 2
`

//go:embed srv
var tree embed.FS

// Start lays out a master in dir, with that many accepted minions and jobs of history.
func Start(ctx context.Context, dir string, minions, jobs int) (*sim.Master, error) {
	if err := os.CopyFS(dir, tree); err != nil {
		return nil, err
	}
	h := newHistory(dir, fleet(minions))
	if err := h.rewind(); err != nil {
		return nil, err
	}
	master, err := sim.Start(ctx, sim.Options{Dir: dir, Config: settings, Minions: append(h.fleet, strangers(minions)...)})
	if err != nil {
		return nil, err
	}
	h.master = master
	if err := h.play(ctx, jobs); err != nil {
		master.Close()
		return nil, err
	}
	return master, nil
}
