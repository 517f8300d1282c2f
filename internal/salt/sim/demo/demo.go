// Package demo fills the simulator with a believable fleet, state tree and week of history.
// The history is made by running jobs in the past, so it agrees with the files and the fleet.
package demo

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/internal/salt/sim"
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

// removers is the number of folders that are removed at once. Each mostly waits for the disk.
const removers = 16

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

// Remove deletes the folder of a demo that has ended, which holds several files for each job and each minion.
func Remove(dir string) error {
	var group errgroup.Group
	group.SetLimit(removers)
	// These are the parts of the job cache, and the minions' own folders.
	parts, _ := filepath.Glob(filepath.Join(dir, "master/var/cache/salt/master/*/*"))
	for _, part := range parts {
		group.Go(func() error { return os.RemoveAll(part) })
	}
	return errors.Join(group.Wait(), os.RemoveAll(dir))
}
