package tracker

import (
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// recent is the age up to which a job found in the job cache counts as running until its minions have been asked.
// An older one counts as over until a minion says that it is working.
const recent = 10 * time.Minute

// apply applies one event of the bus, of which record is the reading.
func (t *Tracker) apply(record normalize.Record, e link.Event) {
	// None of this needs the event's own job, so it goes on while the index is slow.
	for _, ret := range record.Returns {
		t.o.Streams.Offer(Delivery{Load: record.Load, Return: ret, Event: &e})
		t.noteProgress(record.Load.JID, ret.Minion)
		t.noteProbeAnswer(record.Load, ret)
		t.noteSignals(record.Load, ret)
	}
	if record.Syndic != "" {
		t.syndics.note(record)
	}
	if t.writer.bytes+t.loader.bytes > dropAtBytes {
		t.drop()
		return
	}
	t.dropping = false
	t.runOrPark(step{
		jid:     record.Load.JID,
		run:     func(j *job) { t.applyTo(j, record, &e) },
		inOrder: record.Load.Kind == api.KindWheel, // Only their order links the two jobs of a wheel call.
		bytes:   rowBytes + value.Weigh(e.Data),
	})
}

func (t *Tracker) drop() {
	if t.dropping {
		t.inbox.Miss()
		return
	}
	t.dropping = true
	t.o.Log.Error("too many events wait for the index, so further ones are dropped and looked for in the job cache")
	t.miss()
}

// miss follows the loss of an event.
func (t *Tracker) miss() {
	t.inbox.Miss()
	t.o.Observer.JobsMissed()
}

// applyTo gets a nil job if there is none yet.
func (t *Tracker) applyTo(j *job, record normalize.Record, e *link.Event) {
	if record.Load.Kind == "" { // A syndic has only named further minions.
		if j != nil {
			j.learn(record.Load, api.ReturnPending)
			j.heardSyndic(record.Syndic)
			j.postponeProbe(time.Now())
			t.touch(j)
		}
		return
	}
	fresh := j == nil
	if fresh {
		j = t.newJob(record.Load.JID)
	}
	if record.Batch != nil && !j.mayBeBatch() {
		return
	}
	if fresh {
		t.begin(j, record.Load, t.inbox.State().Epoch)
	}
	if record.Load.Kind == api.KindWheel {
		t.pairWheel(j, record, fresh)
	}
	t.merge(j, record, e)
	if len(record.Returns) > 0 {
		t.readOrigin(j)
	}
	if !j.Hidden() {
		t.used.Store(true)
	}
}

// begin starts a job that has just been heard of, in the given epoch of the bus.
func (t *Tracker) begin(j *job, load normalize.Load, epoch uint64) {
	j.epoch = epoch
	j.begunAt = time.Now()
	j.waitForSyndics(load, t.o.Config.Current())
	t.planSurvey(j, load)
	j.note(&Change{Type: api.EventJobStarted})
}

// merge applies a record, and touches the job. e is the event that brought the record, or nil for the job cache.
// Merging a record twice does no harm.
func (t *Tracker) merge(j *job, record normalize.Record, e *link.Event) {
	status := api.ReturnPending
	if e == nil && j.Status != api.JobRunning && time.Since(j.Started()) > recent {
		status = silence(record.Load.Kind, record.Lossy || record.Load.NoCache || record.Load.AsksToQueue())
	}
	j.learn(record.Load, status)
	j.followBatch(record, e)
	for _, ret := range record.Returns {
		t.mergeReturn(j, ret, e != nil)
	}
	if j.LastReturn.IsZero() {
		j.LastReturn = record.EndedAt
	}
	t.touch(j)
}

func (t *Tracker) mergeReturn(j *job, ret normalize.Return, fromBus bool) {
	taken, first := j.answer(ret, !fromBus, t.o.Bodies)
	if !taken {
		return
	}
	s := j.slots[ret.Minion]
	t.writer.bytes += rowBytes + len(s.Body)
	backfilled := !fromBus && j.Status == ""
	if !backfilled {
		j.note(&Change{Type: api.EventJobReturn, Return: s.Return})
	}
	if first {
		j.heardReturn(s.Truncated && fromBus && !j.Hidden())
	}
	if first && !fromBus {
		t.o.Streams.Offer(Delivery{Load: j.Load, Return: ret})
	}
	if j.Load.KnownOnlyAtItsEnd() {
		j.StatesTook = normalize.StatesTook(j.Load, ret)
	}
	if ret.Unconfirmed {
		return // It may be forged, so it changes nothing beyond its own job.
	}
	t.confirm(j.Load.JID, ret.Minion)
	if t.o.OnReturn != nil {
		t.o.OnReturn(j.Load, ret)
	}
	if j.Load.Kind == api.KindRunner {
		t.adopt(j.Load.JID, normalize.Judge(j.Load, ret).Children)
	}
}

// silence is the status of those that gave no return. mayHaveRun says that this proves nothing.
func silence(kind api.JobKind, mayHaveRun bool) api.ReturnStatus {
	if mayHaveRun || kind != api.KindLocal {
		return api.ReturnUnknown
	}
	return api.ReturnNoResponse
}

// adopt links the jobs of an orchestration to it.
func (t *Tracker) adopt(parent string, children []string) {
	for _, jid := range children {
		t.update(jid, func(child *job) {
			if child.Parent == "" && jid > parent {
				child.Parent = parent
				t.touch(child)
			}
		})
	}
}
