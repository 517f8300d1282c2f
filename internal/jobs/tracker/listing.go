package tracker

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
)

// burstEvents is how many events and changes must be waiting for the index to count as a burst.
const burstEvents = 100

// CatchUpForList is CatchUp for a caller who lists or counts jobs. During a burst, such as a fleet's returns, it waits
// only for the starts and ends that somebody may have been told of. The counts of a running job may then lag.
func (t *Tracker) CatchUpForList(ctx context.Context) error {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	var burst bool
	done := make(chan error, 1)
	err := t.do(ctx, func() {
		unwritten := int(t.writer.latest - t.writer.written)
		burst = t.inbox.Len()+len(t.loader.parked)+unwritten > burstEvents
		if burst {
			t.writer.awaitWritten(t.writer.latestListed, done)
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

// onlyCountsChanged reports whether a job that had the given status has just got returns, and is still running.
func (j *job) onlyCountsChanged(before api.JobStatus) bool {
	isReturn := func(c *Change) bool { return c.Type == api.EventJobReturn }
	return before == api.JobRunning && j.Status == before && slices.ContainsFunc(j.changes, isReturn)
}
