package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/cluster"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/returner"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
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
}

// watch moves the running jobs on until ctx ends.
func (x *indexer) watch(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	probing := make(chan struct{}, 1)
	for ctx.Err() == nil {
		probes, cacheReads, epoch := x.tracker.advanceAll(ctx, len(probing) == 0)
		if len(probes) > 0 {
			probing <- struct{}{}
			tasks.Go(func() {
				x.probe(ctx, probes, epoch)
				cluster.Sleep(ctx, probeInterval)
				<-probing
			})
		}
		if len(cacheReads) > 0 {
			tasks.Go(func() { x.readCache(ctx, cacheReads, epoch) })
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
func (t *tracker) advanceAll(ctx context.Context, mayProbe bool) (probes []probe, cacheReads map[string]*job, epoch uint64) {
	now := time.Now()
	t.lock(ctx)
	defer t.unlock()
	bus := t.inbox.State()
	cacheReads = map[string]*job{}
	for jid, j := range t.jobs {
		if j.Status != api.JobRunning {
			continue
		}
		if next := t.advance(j, now, bus); next == stepReadCache {
			j.busy, cacheReads[jid] = true, j
		} else if next == stepProbe && mayProbe {
			j.busy, probes = true, append(probes, probe{j, jid, j.minions(pending)})
		}
		if j.isDueSoon(time.Now()) {
			t.dueSoon.Raise()
		}
	}
	return probes, cacheReads, bus.Epoch
}

// probe asks minions whether they are working on their jobs. The answers come over the bus.
func (x *indexer) probe(ctx context.Context, probes []probe, epoch uint64) {
	if len(probes) > maxSingleProbes {
		var minions []string
		for _, p := range probes {
			minions = append(minions, p.minions...)
		}
		// Every account may run find_job, but that of a proxy link may lack this function.
		// A link reports the denial of our own call as a MasterError.
		if err := x.askMinions(ctx, minions, runningJobs); !errors.Is(err, api.MasterError) {
			x.probed(probes, epoch, err)
			return
		}
	}
	for i, p := range probes {
		x.probed(probes[i:i+1], epoch, x.askMinions(ctx, p.minions, findJob, p.jid))
	}
}

// askMinions publishes a function under saltgate's own identity. Minions that have lost their key simply do not answer.
func (s *Service) askMinions(ctx context.Context, minions []string, fun string, arg ...any) error {
	ids := value.FromStrings(slices.Compact(slices.Sorted(slices.Values(minions))))
	run, err := s.send(ctx, master.Self(), Request{Kind: api.KindLocal, Fun: fun, Arg: arg, Target: target.Spec{Tgt: ids, Type: target.List}})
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
		if j.busy, j.due = false, time.Now().Add(j.gather); err == nil {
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
	readErr := returner.Stream(reading, x.cache, slices.Collect(maps.Keys(jobs)), func(batch returner.Batch) error {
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
			if j.rereads--; j.truncated == 0 && len(j.minions(disputed)) == 0 {
				j.rereads = 0
			}
			j.rereadAt = time.Now().Add(rereadPause)
			x.tracker.touch(j)
		}
	}
}
