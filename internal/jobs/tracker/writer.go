package tracker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
)

const (
	// writeDelay lets a short job end before its first write, and many jobs share a transaction.
	writeDelay      = 250 * time.Millisecond
	writeRetryDelay = 5 * time.Second
	// Changes are written at once when writeAtBytes of them wait, and no further event is taken until that has begun.
	// While the index cannot be written, events are taken until dropAtBytes wait. Then they are dropped as a gap,
	// for the job cache to fill.
	writeAtBytes = 2 << 20
	dropAtBytes  = 256 << 20
	// rowBytes is what a job or a return counts for beside its body, so that a batch of small ones is short too.
	rowBytes = 1 << 10
)

// writer keeps the changes that the index does not have yet. One batch of them is written at a time.
type writer struct {
	// dirty holds the jobs that have changed since the last batch was taken, and bytes is the size of those changes.
	dirty map[*job]struct{}
	bytes int
	// dirtySince is when the oldest unwritten change was made, or zero.
	dirtySince time.Time
	// Changes are numbered from 1. latest is the sequence number of the newest, and written of the last in the index.
	latest, written uint64
	// unlisted holds the jobs with an unwritten change that a list must show, each with the number of its newest.
	unlisted map[*job]uint64
	// waiting are the callers who wait for a write.
	waiting []flush
	// timer runs while a write is being put off, and is otherwise nil.
	timer <-chan time.Time
	// busy says that a write is under way, and failing that the last one failed.
	busy, failing bool
}

// flush is a caller who waits until the change with this sequence number is written.
type flush struct {
	sequence uint64
	done     chan<- error
}

// batch is what one transaction writes.
type batch struct {
	// jobs has the unwritten slots that were taken from each job.
	jobs    map[*job]map[string]*slot
	bytes   int
	latest  uint64
	takenAt time.Time
}

func newWriter() writer { return writer{dirty: map[*job]struct{}{}, unlisted: map[*job]uint64{}} }

// behind reports whether events should wait until the next write has begun.
func (w *writer) behind() bool { return w.bytes > writeAtBytes && !w.failing }

// latestUnlisted gives the number of the newest unwritten change that a list must show, or 0.
func (w *writer) latestUnlisted() (latest uint64) {
	for _, sequence := range w.unlisted {
		latest = max(latest, sequence)
	}
	return latest
}

func (w *writer) markDirty(j *job) {
	if len(w.dirty) == 0 && w.timer == nil {
		w.timer = time.After(writeDelay)
	}
	if w.dirtySince.IsZero() {
		w.dirtySince = time.Now()
	}
	if _, dirty := w.dirty[j]; !dirty {
		w.dirty[j] = struct{}{}
		w.bytes += rowBytes
	}
	w.latest++
}

// Flush returns once the index has everything that was heard before the call.
func (t *Tracker) Flush(ctx context.Context) error {
	if err := t.sync(ctx); err != nil {
		return err
	}
	done := make(chan error, 1)
	err := t.do(ctx, func() {
		t.runOrPark(step{
			inOrder: true,
			run:     func(*job) { t.writer.awaitWritten(t.writer.latest, done) },
			fail:    func(err error) { done <- err },
		})
	})
	if err != nil {
		return err
	}
	return t.awaitWrite(ctx, done)
}

// awaitWrite runs beside the owner. It gives what awaitWritten sends.
func (t *Tracker) awaitWrite(ctx context.Context, done <-chan error) error {
	writeErr, err := await(ctx, t, done)
	if err != nil {
		return err
	}
	return writeErr
}

func (w *writer) awaitWritten(sequence uint64, done chan<- error) {
	if sequence <= w.written {
		done <- nil
	} else {
		w.waiting = append(w.waiting, flush{sequence, done})
	}
}

// startWrite starts to write the changes so far, unless that must or can wait.
func (t *Tracker) startWrite() {
	w := &t.writer
	due := w.timer == nil || len(w.waiting) > 0 || w.behind()
	if w.busy || len(w.dirty) == 0 || !due {
		return
	}
	b := batch{jobs: make(map[*job]map[string]*slot, len(w.dirty)), bytes: w.bytes, latest: w.latest, takenAt: time.Now()}
	changes := make([]jobChange, 0, len(w.dirty))
	for j := range w.dirty {
		changes = append(changes, j.change())
		b.jobs[j] = j.unwritten
		j.unwritten = map[string]*slot{}
	}
	w.dirty = map[*job]struct{}{}
	w.bytes = 0
	w.timer = nil
	w.busy = true
	t.tasks.Go(func() {
		err := t.write(t.working, changes)
		t.doUnlessStopped(func() { t.finishWrite(b, err) })
	})
}

// write runs beside the owner.
func (t *Tracker) write(ctx context.Context, changes []jobChange) error {
	rows, err := forIndex(changes)
	if err != nil {
		return err
	}
	return t.index.Write(ctx, rows)
}

func (t *Tracker) finishWrite(b batch, err error) {
	w := &t.writer
	w.busy = false
	if err != nil {
		t.failWrite(b, err)
		return
	}
	w.failing = false
	w.written = b.latest
	maps.DeleteFunc(w.unlisted, func(_ *job, sequence uint64) bool { return sequence <= w.written })
	w.dirtySince = b.takenAt
	if len(w.dirty) == 0 {
		w.dirtySince = time.Time{}
	}
	for j, slots := range b.jobs {
		t.journal.add(j.Load.JID)
		t.release(j, slots)
	}
	waiting := w.waiting
	w.waiting = nil
	for _, f := range waiting {
		w.awaitWritten(f.sequence, f.done)
	}
}

// failWrite puts a batch back, to be written with the next.
func (t *Tracker) failWrite(b batch, err error) {
	w := &t.writer
	if errors.Is(err, index.ErrDeposed) {
		t.deposed.Raise()
	}
	if !w.failing {
		t.o.Log.Error("jobs are kept in memory until the index can be written", "error", err)
	}
	w.failing = true
	w.timer = time.After(writeRetryDelay)
	w.bytes += b.bytes
	for j, slots := range b.jobs {
		maps.Copy(j.unwritten, slots)
		w.dirty[j] = struct{}{}
	}
	for _, f := range w.waiting {
		f.done <- api.Unavailable.Errorf("the job index cannot be written: %w", err)
	}
	w.waiting = nil
}

// release frees what the index now holds of a job.
func (t *Tracker) release(j *job, written map[string]*slot) {
	_, dirty := t.writer.dirty[j]
	if !dirty && j.Status != api.JobRunning {
		t.evict(j)
	}
	if len(j.slots) <= PageSize && slices.ContainsFunc(j.waiters, (*Waiter).isOpen) {
		return // The waiter is answered from these returns.
	}
	for minion, s := range written {
		if j.unwritten[minion] == nil {
			s.Body = nil
		}
	}
}

// evict takes a job out of memory. Parked steps that name it must still find it as it is now.
func (t *Tracker) evict(j *job) {
	jid := j.Load.JID
	delete(t.jobs, jid)
	if t.loader.count[jid] > 0 {
		t.loader.loaded[jid] = loadedJob{job: j}
	}
}
