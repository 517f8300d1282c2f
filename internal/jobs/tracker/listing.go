package tracker

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
)

const (
	// burstEvents is how many events and changes must be waiting for the index to count as a burst.
	burstEvents = 100
	// burstMinions is how many minions a job must have for its start or end to count as a burst.
	burstMinions = 500
	// maxUnlisted is the most jobs that a page takes from memory.
	maxUnlisted = 32
)

// CatchUpForList is CatchUp for a caller who lists or counts jobs. During a burst, such as a fleet's returns, it waits
// only for the starts and ends that somebody may have been told of. The counts of a running job may then lag.
func (t *Tracker) CatchUpForList(ctx context.Context) error {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	var burst bool
	done := make(chan error, 1)
	err := t.do(ctx, func() {
		burst = t.inBurst()
		if burst {
			t.writer.awaitWritten(t.writer.latestUnlisted(), done)
		}
	})
	if err != nil {
		return err
	}
	if !burst {
		return t.Flush(ctx)
	}
	return t.awaitWrite(ctx, done)
}

// CatchUpForPage is CatchUpForList for a caller who reads with index.PageWith. During a burst it gives the jobs whose
// starts or ends the index lacks, without their returns, and does not wait until they are written.
func (t *Tracker) CatchUpForPage(ctx context.Context) ([]index.Change, error) {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	var unlisted []jobChange
	var mustWait bool
	err := t.do(ctx, func() {
		mustWait = !t.inBurst() || t.writer.failing || len(t.writer.unlisted) > maxUnlisted
		if mustWait {
			return
		}
		for j := range t.writer.unlisted {
			unlisted = append(unlisted, jobChange{job: j.Job})
		}
	})
	if err != nil {
		return nil, err
	}
	if mustWait {
		return nil, t.CatchUpForList(ctx)
	}
	return forIndex(unlisted)
}

// inBurst reports whether the index is far behind.
func (t *Tracker) inBurst() bool {
	unwritten := int(t.writer.latest - t.writer.written)
	if t.inbox.Len()+len(t.loader.parked)+unwritten > burstEvents {
		return true
	}
	for j := range t.writer.unlisted {
		if len(j.slots) > burstMinions {
			return true
		}
	}
	return false
}

// onlyCountsChanged reports whether a job that had the given status has just got returns, and is still running.
func (j *job) onlyCountsChanged(before api.JobStatus) bool {
	isReturn := func(c *Change) bool { return c.Type == api.EventJobReturn }
	return before == api.JobRunning && j.Status == before && slices.ContainsFunc(j.changes, isReturn)
}
