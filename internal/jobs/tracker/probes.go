package tracker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/normalize"
)

// The functions by which minions are asked about their jobs, or told to end one.
const (
	FindJob     = "saltutil.find_job"
	RunningJobs = "saltutil.running"
	KillJob     = "saltutil.kill_job"
)

const (
	// probeInterval is the least time between two rounds of probes, of which only one is sent at a time.
	probeInterval = 500 * time.Millisecond
	// maxSingleProbes is how many jobs of a round get a find_job each. More share one saltutil.running.
	maxSingleProbes = 3
)

// probe is a job with the minions to ask about it.
type probe struct {
	// job is for the owner alone.
	job     *job
	jid     string
	minions []string
	// mayQueue says that find_job may miss the job because it is queued.
	mayQueue bool
	// searched are the minions on which find_job may miss it because it has several processes there.
	searched []string
}

func (j *job) newProbe() probe {
	j.askedAt = time.Now()
	if j.firstAskedAt.IsZero() {
		j.firstAskedAt = j.askedAt
	}
	p := probe{job: j, jid: j.Load.JID, minions: j.resources.MinionsOf(j.askedAbout()), mayQueue: j.Load.MayQueue()}
	for _, minion := range p.minions {
		if j.hasSeveralProcesses(minion) {
			p.searched = append(p.searched, minion)
		}
	}
	return p
}

// The rest of this file runs beside the owner.

// probeRound asks minions whether they are working on their jobs. The answers come over the bus.
func (t *Tracker) probeRound(ctx context.Context, probes []probe, epoch uint64) {
	t.searchProcesses(ctx, probes)
	together := len(probes) > maxSingleProbes || slices.ContainsFunc(probes, func(p probe) bool { return p.mayQueue })
	if !together || !t.probeTogether(ctx, probes, epoch) {
		for _, p := range probes {
			err := t.o.AskMinions(ctx, p.minions, FindJob, p.jid)
			t.probed([]probe{p}, epoch, err)
		}
	}
	cluster.Sleep(ctx, probeInterval)
	t.doUnlessStopped(func() { t.probing = false })
}

func (t *Tracker) searchProcesses(ctx context.Context, probes []probe) {
	for _, p := range probes {
		if len(p.searched) == 0 {
			continue
		}
		err := t.o.AskMinions(ctx, p.searched, normalize.FindProcess, normalize.FindProcessArguments(p.jid)...)
		if err != nil {
			t.doubt(p, p.searched, err)
		}
	}
}

// probeTogether asks for all the minions' running jobs at once. It reports false if saltgate may not do that:
// every account may run find_job, but that of a proxy link may lack this function.
func (t *Tracker) probeTogether(ctx context.Context, probes []probe, epoch uint64) bool {
	var minions []string
	for _, p := range probes {
		minions = append(minions, p.minions...)
	}
	err := t.o.AskMinions(ctx, minions, RunningJobs)
	if !errors.Is(err, api.MasterError) { // A link reports the denial of saltgate's own call as that.
		t.probed(probes, epoch, err)
		return true
	}
	for _, p := range probes {
		if p.mayQueue {
			t.doubt(p, p.minions, err)
		}
	}
	return false
}

// doubt follows the failure of the only probe that would surely find a job on these minions.
func (t *Tracker) doubt(p probe, minions []string, err error) {
	t.o.Log.Warn("minions cannot be asked about a job that find_job may miss", "jid", p.jid, "error", err)
	t.doUnlessStopped(func() {
		for _, minion := range minions {
			for _, s := range p.job.slotsOn(minion) {
				s.doubtful = true
			}
		}
	})
}

// probed starts the wait for the answers to probes, or for the next try if err is not nil.
func (t *Tracker) probed(probes []probe, epoch uint64, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		t.o.Log.Warn("minions cannot be asked whether they are still working", "jobs", len(probes), "error", err)
	}
	t.doUnlessStopped(func() {
		for _, p := range probes {
			j := p.job
			j.busy = false
			j.resourcesTried = false
			j.due = time.Now().Add(j.gather)
			if err != nil {
				j.failures++
				continue
			}
			j.askedIn = epoch
			j.failures = 0
		}
	})
}
