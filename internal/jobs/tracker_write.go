package jobs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

const (
	// writeDelay lets a short job end before its first write, and many jobs share a transaction.
	writeDelay = 250 * time.Millisecond
	retryDelay = 5 * time.Second
	// Returns are written at once when writeAtBytes of them wait. When the index cannot be written
	// and dropAtBytes wait, events are dropped as a gap, for the job cache to fill.
	writeAtBytes = 4 << 20
	dropAtBytes  = 256 << 20
)

func (t *tracker) writeBehind(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.dirtied:
		}
		if !cluster.Sleep(ctx, writeDelay) {
			return
		}
		if err := t.flush(ctx); err != nil {
			t.log.Error("jobs are kept in memory until the index can be written", "error", err)
			cluster.Sleep(ctx, retryDelay)
		}
	}
}

// batch is what one transaction writes.
type batch struct {
	changes []index.Change
	// slots holds the written slots of each job.
	slots map[*job]map[string]*slot
	bytes int
}

// flush writes everything that has been heard so far to the index.
func (t *tracker) flush(ctx context.Context) error {
	t.applyEvents(ctx)
	return t.write(context.WithoutCancel(ctx))
}

// writeIfFull lets go of the lock while it writes. After a failure it leaves the index to writeBehind, which reports it.
func (t *tracker) writeIfFull(ctx context.Context) {
	if t.dirtyBytes > writeAtBytes && !t.unwritable {
		t.mu.Unlock()
		_ = t.write(ctx)
		t.mu.Lock()
	}
}

// write writes what has been applied so far.
func (t *tracker) write(ctx context.Context) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	taken := time.Now()
	b, err := t.takeBatch()
	t.mu.Unlock()
	if len(b.slots) == 0 {
		return nil
	}
	if err == nil {
		err = t.index.Write(ctx, b.changes)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if errors.Is(err, index.ErrDeposed) {
		t.deposed.Raise()
	}
	t.unwritable = err != nil
	if t.unwritable {
		t.putBack(b)
		return api.Unavailable.Errorf("the job index cannot be written: %w", err)
	}
	t.dirtySince = taken
	if len(t.dirty) == 0 {
		t.dirtySince = time.Time{}
	}
	t.release(b)
	return nil
}

func (t *tracker) takeBatch() (b batch, err error) {
	if len(t.dirty) == 0 {
		return b, nil
	}
	b = batch{slots: make(map[*job]map[string]*slot, len(t.dirty)), bytes: t.dirtyBytes}
	for j := range t.dirty {
		change, packErr := j.change()
		err = cmp.Or(err, packErr)
		b.changes = append(b.changes, change)
		b.slots[j], j.unwritten = j.unwritten, map[string]*slot{}
	}
	t.dirty, t.dirtyBytes = map[*job]struct{}{}, 0
	return b, err
}

func (j *job) change() (c index.Change, err error) {
	c = index.Change{
		JID: j.Load.JID, Started: j.started(), Shape: j.shape(), Cached: j.cached, Partial: j.partial(),
		Labels: j.labels(), Returns: make([]index.Return, 0, len(j.unwritten)),
	}
	for minion := range j.unwritten {
		if s := j.slots[minion]; s != nil {
			c.Returns = append(c.Returns, s.Return)
		} else {
			c.Removed = append(c.Removed, minion)
		}
	}
	c.Body, err = j.pack()
	return c, err
}

func (t *tracker) putBack(b batch) {
	for j, slots := range b.slots {
		maps.Copy(j.unwritten, slots)
		t.dirty[j] = struct{}{}
	}
	t.dirtyBytes += b.bytes
	t.dirtied.Raise()
}

// release frees what the index now holds. A small job that somebody waits for keeps its returns, to answer from.
func (t *tracker) release(b batch) {
	for j, slots := range b.slots {
		t.journal.add(j.Load.JID)
		if _, dirty := t.dirty[j]; !dirty && j.Status != api.JobRunning {
			delete(t.jobs, j.Load.JID)
		}
		if len(j.runs) > 0 && len(j.slots) <= firstPage {
			continue
		}
		for minion, s := range slots {
			if j.unwritten[minion] == nil {
				s.Body = nil
			}
		}
	}
}

// forget removes jobs from the index, except those that are in use, and gives their number.
func (t *tracker) forget(ctx context.Context, rows []index.Row) (int, error) {
	t.applyEvents(ctx)
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	var seqs []int64
	for _, row := range rows {
		if t.jobs[row.JID] == nil {
			seqs = append(seqs, row.Seq)
		}
	}
	t.journal.reset()
	return len(seqs), t.index.Delete(ctx, seqs)
}
