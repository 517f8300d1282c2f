package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

const (
	watchInterval = 100 * time.Millisecond
	// idleWatch takes its place while no job is due soon, as waking costs more than looking.
	idleWatch = time.Second
	// probeInterval is the least time between two rounds of probes, of which only one is sent at a time.
	probeInterval = 500 * time.Millisecond
	// maxSingleProbes is how many jobs of a round get a find_job each. More share one saltutil.running.
	maxSingleProbes  = 3
	cacheReadTimeout = 30 * time.Second
)

// probe is a job with the minions to ask about it.
type probe struct {
	job     *job
	jid     string
	minions []string
	// mayQueue says that find_job may miss the job because it is queued.
	mayQueue bool
	// searched are the minions on which find_job may miss it because it has several processes there.
	searched []string
}

func (j *job) newProbe() probe {
	p := probe{job: j, jid: j.Load.JID, minions: j.resources.minionsOf(j.minions(pending)), mayQueue: j.Load.MayQueue()}
	for _, minion := range p.minions {
		if j.hasSeveralProcesses(minion) {
			p.searched = append(p.searched, minion)
		}
	}
	return p
}

// round is what the running jobs need from outside the tracker.
type round struct {
	probes        []probe
	cacheReads    map[string]*job
	resourceReads []*job
	epoch         uint64
}

// watch moves the running jobs on until ctx ends.
func (x *indexer) watch(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	probing := make(chan struct{}, 1)
	for ctx.Err() == nil {
		r := x.tracker.advanceAll(ctx, len(probing) == 0)
		if len(r.probes) > 0 {
			probing <- struct{}{}
			tasks.Go(func() {
				x.probe(ctx, r.probes, r.epoch)
				cluster.Sleep(ctx, probeInterval)
				<-probing
			})
		}
		if len(r.cacheReads) > 0 {
			tasks.Go(func() { x.readCache(ctx, r.cacheReads, r.epoch) })
		}
		if len(r.resourceReads) > 0 {
			tasks.Go(func() { x.readResources(ctx, r.resourceReads) })
		}
		select {
		case <-x.tracker.dueSoon:
			cluster.Sleep(ctx, watchInterval)
		case <-time.After(idleWatch):
		case <-ctx.Done():
		}
	}
}

// isDueSoon reports whether a job may have to be moved on before an idle watch ends. No deadline is before due.
func (j *job) isDueSoon(now time.Time) bool {
	return j.Status == api.JobRunning && (j.busy || j.keptOpen() || !j.killedSilentAt.IsZero() || j.due.Sub(now) < idleWatch+2*watchInterval)
}

// advanceAll judges jobs as of its call. Applying the events up to then can take long, and leaves later ones waiting.
func (t *tracker) advanceAll(ctx context.Context, mayProbe bool) round {
	now := time.Now()
	t.lock(ctx)
	defer t.unlock()
	bus := t.inbox.State()
	r := round{cacheReads: map[string]*job{}, epoch: bus.Epoch}
	for jid, j := range t.jobs {
		if j.Status != api.JobRunning {
			continue
		}
		switch next := t.advance(j, now, bus); {
		case next == stepReadCache:
			j.busy, r.cacheReads[jid] = true, j
		case next == stepReadResources:
			j.busy, r.resourceReads = true, append(r.resourceReads, j)
		case next == stepProbe && mayProbe:
			j.busy, r.probes = true, append(r.probes, j.newProbe())
		}
		if j.isDueSoon(time.Now()) {
			t.dueSoon.Raise()
		}
	}
	return r
}

// probe asks minions whether they are working on their jobs. The answers come over the bus.
func (x *indexer) probe(ctx context.Context, probes []probe, epoch uint64) {
	for _, p := range probes {
		if len(p.searched) == 0 {
			continue
		}
		if err := x.askMinions(ctx, p.searched, normalize.FindProcess, normalize.FindProcessArguments(p.jid)...); err != nil {
			x.doubt(p.job, p.searched, err)
		}
	}
	if len(probes) > maxSingleProbes || slices.ContainsFunc(probes, func(p probe) bool { return p.mayQueue }) {
		var minions []string
		for _, p := range probes {
			minions = append(minions, p.minions...)
		}
		// Every account may run find_job, but that of a proxy link may lack this function.
		// A link reports the denial of our own call as a MasterError.
		err := x.askMinions(ctx, minions, runningJobs)
		if !errors.Is(err, api.MasterError) {
			x.probed(probes, epoch, err)
			return
		}
		for _, p := range probes {
			if p.mayQueue {
				x.doubt(p.job, p.minions, err)
			}
		}
	}
	for i, p := range probes {
		x.probed(probes[i:i+1], epoch, x.askMinions(ctx, p.minions, findJob, p.jid))
	}
}

// doubt follows the failure of the only probe that would surely find a job on these minions.
func (x *indexer) doubt(j *job, minions []string, err error) {
	x.tracker.mu.Lock()
	defer x.tracker.mu.Unlock()
	x.Log.Warn("minions cannot be asked about a job that find_job may miss", "jid", j.Load.JID, "error", err)
	for _, minion := range minions {
		for _, s := range j.slotsOn(minion) {
			s.doubtful = true
		}
	}
}

// askMinions publishes a function under saltgate's own identity. Minions that have lost their key simply do not answer.
func (s *Service) askMinions(ctx context.Context, minions []string, fun string, arg ...any) error {
	ids := slices.Compact(slices.Sorted(slices.Values(minions)))
	run, err := s.send(ctx, link.Self(), Request{Kind: api.KindLocal, Fun: fun, Arg: arg, Target: listOf(ids)})
	if err == nil {
		run.Close()
	} else if errors.Is(err, api.NoMatch) {
		return nil
	}
	return err
}

func (x *indexer) probed(probes []probe, epoch uint64, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		x.Log.Warn("minions cannot be asked whether they are still working", "jobs", len(probes), "error", err)
	}
	x.tracker.mu.Lock()
	defer x.tracker.mu.Unlock()
	for _, p := range probes {
		j := p.job
		j.resourcesTried = false
		j.busy, j.due = false, time.Now().Add(j.gather)
		if err == nil {
			j.askedIn, j.failures = epoch, 0
		} else {
			j.failures++
		}
	}
}

// readCache looks in the job cache for returns that the bus missed or trimmed.
func (x *indexer) readCache(ctx context.Context, jobs map[string]*job, epoch uint64) {
	reading, cancel := context.WithTimeout(ctx, cacheReadTimeout)
	defer cancel()
	whole := map[string]bool{}
	var err error
	readErr := jobcache.Stream(reading, x.cache, slices.Collect(maps.Keys(jobs)), func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			_, mergeErr := x.tracker.restore(ctx, record, batch.Unfinished, false)
			if mergeErr != nil && batch.Unfinished {
				return mergeErr // The last part would make those of this one seem silent.
			}
			whole[record.Load.JID] = err == nil && mergeErr == nil && !record.Lossy && !batch.Unfinished
			err = errors.Join(err, mergeErr)
		}
		return nil
	})
	err = errors.Join(err, readErr)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		x.Log.Warn("the job cache cannot be read for missed or trimmed returns", "jobs", len(jobs), "error", err)
	}
	x.tracker.lock(ctx)
	defer x.tracker.unlock()
	for jid, j := range jobs {
		j.busy, j.lossy, j.cacheReadIn = false, !whole[jid], epoch
		if j.rereads > 0 {
			j.rereads--
			if j.truncated == 0 && len(j.minions(disputed)) == 0 {
				j.rereads = 0
			}
			j.rereadAt = time.Now().Add(rereadPause)
			x.tracker.touch(j)
		}
	}
}
