package jobs

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// recent is the age up to which a job found in the job cache counts as running until its minions have been asked.
// An older one counts as over until a minion says that it is working.
const recent = 10 * time.Minute

var errBehind = errors.New("too many returns are waiting for the index")

// apply applies one event.
func (t *tracker) apply(ctx context.Context, e link.Event) error {
	record, ok := normalize.FromEvent(e.Tag, e.Data)
	if t.forward != nil && len(record.Returns) == 1 {
		t.forward(delivery{load: record.Load, ret: record.Returns[0], event: &e})
	}
	switch {
	case !ok:
		return nil
	case t.dirtyBytes > dropAtBytes:
		return errBehind
	case record.Load.Kind == "":
		return t.update(ctx, record.Load.JID, func(j *job) {
			j.learn(record.Load, api.ReturnPending)
			j.postponeProbe(time.Now())
			t.touch(j)
		})
	}
	j, fresh, err := t.open(ctx, record.Load.JID)
	if err != nil {
		return err
	}
	if record.Batch != nil && !j.mayBeBatch() {
		return nil
	}
	if fresh {
		j.begin(record.Load, t.inbox.State().Epoch, t.config.Current())
		j.note(&Change{kind: api.EventJobStarted})
	}
	if record.Load.Kind == api.KindWheel {
		t.pairWheel(j, record, fresh)
	}
	if err := t.merge(ctx, j, record, &e); err != nil {
		return err
	}
	if !j.hidden() {
		t.active.Store(true)
	}
	return t.noteProbeAnswer(ctx, record)
}

// open gives a job, and whether it had to be created.
func (t *tracker) open(ctx context.Context, jid string) (j *job, fresh bool, err error) {
	j, err = t.find(ctx, jid)
	if errors.Is(err, sql.ErrNoRows) {
		return t.newJob(jid), true, nil
	}
	return j, false, err
}

// merge applies a record. e is the event that brought it, or nil for the job cache.
func (t *tracker) merge(ctx context.Context, j *job, record normalize.Record, e *link.Event) (err error) {
	status := api.ReturnPending
	if e == nil && j.Status != api.JobRunning && time.Since(j.started()) > recent {
		status = silence(record.Load.Kind, record.Lossy)
	}
	j.learn(record.Load, status)
	j.followBatch(record, e)
	for _, ret := range record.Returns {
		taken, first := j.answer(ret, e == nil)
		if !taken {
			continue
		}
		t.dirtyBytes += len(j.slots[ret.Minion].Body)
		if e != nil || j.Status != "" { // A backfill is no news.
			j.note(&Change{kind: api.EventJobReturn, ret: j.slots[ret.Minion].Return})
		}
		if first {
			t.deliver(j, delivery{load: j.Load, ret: ret, event: e})
			j.heardReturn(j.slots[ret.Minion].Truncated && e != nil && !j.hidden())
		}
		if t.onReturn != nil {
			t.onReturn(j.Load, ret)
		}
		if j.Load.Kind == api.KindRunner {
			err = errors.Join(err, t.adopt(ctx, j, normalize.Judge(j.Load, ret).Children))
		}
	}
	if j.LastReturn.IsZero() {
		j.LastReturn = record.EndedAt
	}
	t.touch(j)
	return err
}

// silence is the status of those that gave no return, where a return may or may not have been lost.
func silence(kind api.JobKind, lossy bool) api.ReturnStatus {
	if lossy || kind != api.KindLocal {
		return api.ReturnUnknown
	}
	return api.ReturnNoResponse
}

// adopt links the jobs of an orchestration to it.
func (t *tracker) adopt(ctx context.Context, parent *job, children []string) (err error) {
	for _, jid := range children {
		err = errors.Join(err, t.update(ctx, jid, func(child *job) {
			if child.Parent == "" && jid > parent.Load.JID {
				child.Parent = parent.Load.JID
				t.touch(child)
			}
		}))
	}
	return err
}

// restore applies a record of the job cache, and gives the minions to ask about those that it had to take as silent.
// unfinished says that more of the job follows, and listed that a listing named it, so that it expires once a later one does not.
func (t *tracker) restore(ctx context.Context, record normalize.Record, unfinished, listed bool) (unasked []string, err error) {
	stored := record
	if batch, ok := jobcache.BatchState(t.config.Current(), record.Load.JID); ok && record.Load.MayBeBatch() {
		record.Load, record.Batch = record.Load.Merge(batch.Load), batch.Batch
	}
	var resources *Resources
	if record.Load.Kind == api.KindLocal && len(record.Returns) < len(record.Load.Minions) {
		resources, _ = t.resources(ctx) // Without them the job stays partial, and is read again after the next gap.
	}
	t.lock(ctx)
	defer t.unlock()
	if (listed || unfinished) && t.unwritable && t.dirtyBytes > writeAtBytes {
		// The memory that is left is for the bus's returns, which cannot wait.
		return nil, api.Unavailable.Errorf("the job index cannot be written: %w", errBehind)
	}
	j, fresh, err := t.open(ctx, record.Load.JID)
	if err != nil {
		return nil, err
	}
	if !j.mayBeBatch() {
		record = stored
	}
	if t.inParts[j.Load.JID] && j.Status != api.JobRunning {
		j.Status, fresh = "", true // The verdict on its first parts was none, and the rest of a backfill is no news either.
	}
	delete(t.inParts, j.Load.JID)
	if fresh && unfinished {
		t.inParts[j.Load.JID] = true
	}
	if resources != nil {
		j.resources = resources
	}
	j.cached = j.cached || listed && !unfinished
	if j.epoch == t.inbox.State().Epoch && slices.ContainsFunc(j.runs, func(run *Run) bool { return run.stream }) {
		// The bus is about to bring the missing returns, and a stream wants them as Salt sent them.
		record.Returns = slices.DeleteFunc(slices.Clone(record.Returns), func(ret normalize.Return) bool {
			return j.slots[ret.Minion] == nil || !j.slots[ret.Minion].Answered
		})
	}
	if err := t.merge(ctx, j, record, nil); err != nil || !fresh || j.unanswered == 0 || !j.probeable() {
		return nil, err
	}
	return j.resources.minionsOf(j.minions(func(s *slot) bool { return s.Predicted && !s.Answered && !pending(s) })), nil
}

// hasOnlyPart reports whether the job cache has given only the first parts of a job.
func (t *tracker) hasOnlyPart(jid string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inParts[jid]
}

// deliver hands a minion's first return to the runs that stream the job, or that may turn out to.
func (t *tracker) deliver(j *job, d delivery) {
	for _, run := range j.runs {
		run.push(d)
	}
	for run := range t.sending {
		run.pushEarly(d)
	}
}
