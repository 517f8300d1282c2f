package tracker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
)

const cacheReadTimeout = 30 * time.Second

// Origin says how a record of the job cache was come by.
type Origin struct {
	// Unfinished says that more of the job follows.
	Unfinished bool
	// Listed says that a listing of the cache named the job, so that it expires once a later one does not.
	Listed bool
}

// restoration is a record of the job cache, with what else had to be read for it.
type restoration struct {
	Origin
	record normalize.Record
	// asBatch is the record with the state that Salt keeps of a batch, if there is any. Otherwise it is the same.
	asBatch   normalize.Record
	resources *Resources
	syndics   []string
}

// Restore applies a record of the job cache. It gives the minions to ask about those that it had to take as silent.
func (t *Tracker) Restore(ctx context.Context, record normalize.Record, origin Origin) (unasked []string, err error) {
	r := restoration{Origin: origin, record: record, asBatch: record}
	state, isBatch := jobcache.BatchState(t.o.Config.Current(), record.Load.JID)
	if isBatch && record.Load.MayBeBatch() {
		r.asBatch.Load = record.Load.Merge(state.Load)
		r.asBatch.Batch = state.Batch
	}
	if load := r.asBatch.Load; load.Kind == api.KindLocal && len(record.Returns) < len(load.Minions) {
		// Without these the job stays partial, and is read again after the next gap.
		r.resources, _ = t.o.Resources(ctx)
		r.syndics, _ = t.o.Syndics(ctx, nil)
	}
	if origin.Listed || origin.Unfinished {
		if err := t.awaitRoom(ctx); err != nil {
			return nil, err
		}
	}
	// The bus's events go first, as they are whole where the cache may have lost something.
	if err := t.sync(ctx); err != nil {
		return nil, err
	}
	return withJob(ctx, t, record.Load.JID, func(j *job) ([]string, error) { return t.restore(j, r), nil })
}

// awaitRoom runs beside the owner. It keeps a backfill from piling up in the memory that the bus's returns need.
func (t *Tracker) awaitRoom(ctx context.Context) error {
	var full bool
	if err := t.do(ctx, func() { full = t.writer.bytes > writeAtBytes }); err != nil {
		return err
	}
	if !full {
		return nil
	}
	return t.Flush(ctx)
}

// restore gets a nil job if there is none yet.
func (t *Tracker) restore(j *job, r restoration) (unasked []string) {
	jid := r.record.Load.JID
	fresh := j == nil
	if fresh {
		j = t.newJob(jid)
	}
	if t.inParts[jid] && j.Status != api.JobRunning {
		// The job was judged on its first parts only. It counts as new again, so that the rest raises no events either.
		j.Status = ""
		fresh = true
	}
	delete(t.inParts, jid)
	if fresh && r.Unfinished {
		t.inParts[jid] = true
	}
	if r.resources != nil {
		j.resources = r.resources
	}
	j.cached = j.cached || r.Listed && !r.Unfinished

	record := r.record
	if j.mayBeBatch() {
		record = r.asBatch
	}
	if len(r.syndics) > 0 {
		record.Load = withoutSyndics(record, r.syndics)
	}
	if j.epoch == t.inbox.State().Epoch && t.o.Streams.Has(jid) {
		// The bus is about to bring the missing returns, and a stream wants them as Salt sent them.
		record.Returns = slices.DeleteFunc(slices.Clone(record.Returns), func(ret normalize.Return) bool {
			return j.slots[ret.Minion] == nil || !j.slots[ret.Minion].Answered
		})
	}
	t.merge(j, record, nil)
	t.applyEarlySignals(j)
	t.restoreSignals(record)
	if !fresh || j.unanswered == 0 || !j.probeable() {
		return nil
	}
	return j.resources.MinionsOf(j.minions(givenUp))
}

// Fetch takes a job from the job cache, if it is there.
func (t *Tracker) Fetch(ctx context.Context, jid string) error {
	var restoreErr error
	err := jobcache.Stream(ctx, t.o.Cache, []string{jid}, func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			_, restoreErr = t.Restore(ctx, record, Origin{Unfinished: batch.Unfinished})
			if restoreErr != nil {
				return restoreErr
			}
		}
		return nil
	})
	if err != nil && restoreErr == nil {
		return api.Unavailable.Errorf("the job cache cannot be read: %w", err)
	}
	return err
}

// readCache runs beside the owner. It looks in the job cache for returns that the bus missed or trimmed.
func (t *Tracker) readCache(ctx context.Context, jobs map[string]*job, epoch uint64) {
	whole, err := t.restoreAll(ctx, slices.Collect(maps.Keys(jobs)))
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		t.o.Log.Warn("the job cache cannot be read for missed or trimmed returns", "jobs", len(jobs), "error", err)
	}
	t.doUnlessStopped(func() {
		for jid, j := range jobs {
			t.finishCacheRead(j, whole[jid], epoch)
		}
	})
}

// restoreAll runs beside the owner. It names the jobs of which the cache surely gave every return that there was.
func (t *Tracker) restoreAll(ctx context.Context, jids []string) (whole map[string]bool, err error) {
	reading, cancel := context.WithTimeout(ctx, cacheReadTimeout)
	defer cancel()
	whole = map[string]bool{}
	var failures []error
	err = jobcache.Stream(reading, t.o.Cache, jids, func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			_, err := t.Restore(ctx, record, Origin{Unfinished: batch.Unfinished})
			if err != nil && batch.Unfinished {
				return err // The job's last part would make the minions of this one seem silent.
			}
			if err != nil {
				failures = append(failures, err)
			}
			whole[record.Load.JID] = len(failures) == 0 && !record.Lossy && !batch.Unfinished
		}
		return nil
	})
	return whole, errors.Join(append(failures, err)...)
}

func (t *Tracker) finishCacheRead(j *job, whole bool, epoch uint64) {
	j.busy = false
	j.lossy = !whole
	j.cacheReadIn = epoch
	if j.rereads == 0 {
		return
	}
	j.rereads--
	if j.truncated == 0 && len(j.minions(disputed)) == 0 {
		j.rereads = 0
	}
	j.rereadAt = time.Now().Add(rereadPause)
	if t.isCurrent(j) {
		t.touch(j)
	}
}

// isCurrent is false for a job that has left memory during a task, as a later copy may have taken its place.
func (t *Tracker) isCurrent(j *job) bool { return t.jobs[j.Load.JID] == j }
