package reconcile

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// readChunk bounds the jobs that are read at once, which may each hold a fleet's highstates.
	readChunk = 32
	// masterChunk takes its place where each read costs a runner, whose answer has a bound of its own.
	masterChunk = 256
	// longestJob is the age past which nobody is asked whether a backfilled job still runs.
	longestJob = 24 * time.Hour
)

// chunk is a batch of the job cache. jids are the jobs that were asked for, in the first of their batches only.
type chunk struct {
	jids  []string
	batch jobcache.Batch
}

// backfill indexes jobs from the cache, reading the next while it writes the last.
func (p *pass) backfill(ctx context.Context, jids []string, progress func(read, skipped int)) error {
	tasks, reading := errgroup.WithContext(ctx)
	chunks := make(chan chunk)
	tasks.Go(func() error {
		defer close(chunks)
		return p.readChunks(reading, jids, chunks)
	})
	tasks.Go(func() error {
		for c := range chunks {
			if err := p.restore(ctx, c); err != nil {
				return err
			}
			progress(len(c.jids), c.batch.Skipped)
		}
		return p.tracker.Flush(ctx)
	})
	return tasks.Wait()
}

func (p *pass) readChunks(ctx context.Context, jids []string, chunks chan<- chunk) error {
	size := readChunk
	if !p.o.Cache.Direct() {
		size = masterChunk
	}
	for some := range slices.Chunk(jids, size) {
		err := jobcache.Stream(ctx, p.o.Cache, some, func(batch jobcache.Batch) error {
			select {
			case chunks <- chunk{some, batch}:
				some = nil
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) restore(ctx context.Context, c chunk) error {
	for _, jid := range c.jids {
		p.unreadable[jid] = true
	}
	for _, record := range c.batch.Records {
		delete(p.unreadable, record.Load.JID)
		unasked, err := p.tracker.Restore(ctx, record, tracker.Origin{Unfinished: c.batch.Unfinished, Listed: true})
		if err != nil {
			return err
		}
		started, _ := normalize.JIDTime(record.Load.JID)
		if time.Since(started) >= longestJob {
			continue
		}
		for _, minion := range unasked {
			p.unasked[minion] = true
		}
	}
	return nil
}
