package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
)

const (
	// readChunk bounds the jobs that are read at once, which may each hold a fleet's highstates.
	readChunk = 32
	// masterChunk takes its place where each read costs a runner, whose answer has a bound of its own.
	masterChunk = 256
	// writeChunk bounds the jobs of one transaction, as reads wait for it.
	writeChunk = 256
	// longestJob is the age past which nobody is asked whether a backfilled job still runs.
	longestJob = 24 * time.Hour
)

// pass is one comparison of the index with the job cache.
type pass struct {
	*reconciler
	// began is the date at the start, and retentionNow the time by which jobs expire.
	began, retentionNow time.Time
	// afterGap says that events may have been missed since the last whole pass.
	afterGap bool

	listing     jobcache.Listing
	listingTook time.Duration
	// unasked holds the minions that were taken as silent in a job that might still run.
	unasked map[string]bool
}

// difference is how the index differs from a listing.
type difference struct {
	// unread are the jobs to read, newest first. reread are indexed jobs to look at again, which count as no progress.
	unread, reread []string
	// confirmed are indexed jobs that the cache lists for the first time.
	confirmed []int64
	expired   []index.Row
}

func (p *pass) run(ctx context.Context) (err error) {
	p.listing, err = p.cache.List(ctx)
	if err != nil {
		return err
	}
	p.listingTook, p.unasked = time.Since(p.began), map[string]bool{}
	if p.afterGap {
		p.unreadable = map[string]bool{}
	}
	d, err := p.compare(ctx)
	if err != nil {
		return err
	}
	p.report(func(status *api.HistoryStatus) {
		if p.afterGap {
			status.Skipped = p.listing.Skipped
		}
		if p.afterGap || len(d.unread) > 0 {
			status.Read, status.Total = 0, len(d.unread)
		}
	})
	if err := p.backfill(ctx, d.unread, p.progress); err != nil {
		return err
	}
	if err := p.backfill(ctx, d.reread, func(int, int) {}); err != nil {
		return err
	}
	if len(p.unasked) > 0 {
		// An answer reopens the job. Without one it stays over, as it would after a find_job.
		if err := p.askMinions(ctx, slices.Collect(maps.Keys(p.unasked)), runningJobs); err != nil {
			p.Log.Warn("minions cannot be asked about the jobs that they never answered", "error", err)
		}
	}
	return p.tidy(ctx, d)
}

func (p *pass) compare(ctx context.Context) (d difference, err error) {
	wanted := make(map[string]bool, len(p.listing.JIDs))
	for _, jid := range p.listing.JIDs {
		wanted[jid] = !p.unreadable[jid]
	}
	if err := p.tracker.flush(ctx); err != nil {
		return d, err
	}
	err = p.tracker.index.Each(ctx, func(row index.Row) {
		_, listed := wanted[row.JID]
		switch {
		case !listed:
			if p.expires(row) {
				d.expired = append(d.expired, row)
			}
		case p.rereads(row):
			if !p.afterGap {
				wanted[row.JID], d.reread = false, append(d.reread, row.JID)
			}
		default:
			wanted[row.JID] = false
			if !row.Cached {
				d.confirmed = append(d.confirmed, row.Seq)
			}
		}
	})
	d.unread = slices.DeleteFunc(slices.Clone(p.listing.JIDs), func(jid string) bool { return !wanted[jid] })
	return d, err
}

// rereads decides on an indexed job that the listing has. Where masters share a cache, a young job
// may get returns that never pass this master's bus.
func (p *pass) rereads(row index.Row) bool {
	return row.Partial && (p.afterGap || !row.Cached || p.began.Sub(row.Started()) < time.Hour && p.cache.Direct())
}

// expires decides on a job that the listing lacks. One that the cache never listed, such as
// a wheel call or a job under job_cache: False, lives as long as the master would have kept it.
func (p *pass) expires(row index.Row) bool {
	age, keep := p.retentionNow.Sub(row.Started()), p.Config.Current().KeepJobs
	if p.listing.Partial || p.Retention > 0 && age < p.Retention {
		return false
	}
	return row.Cached || keep > 0 && age > keep
}

// backfill indexes jobs from the cache, reading the next while it writes the last.
func (p *pass) backfill(ctx context.Context, jids []string, progress func(read, skipped int)) error {
	type chunk struct {
		jids []string
		jobcache.Batch
	}
	tasks, reading := errgroup.WithContext(ctx)
	chunks := make(chan chunk)
	tasks.Go(func() error {
		defer close(chunks)
		size := readChunk
		if !p.cache.Direct() {
			size = masterChunk
		}
		for some := range slices.Chunk(jids, size) {
			err := jobcache.Stream(reading, p.cache, some, func(batch jobcache.Batch) error {
				select {
				case chunks <- chunk{some, batch}:
					some = nil // The jobs count once, however many batches they take.
					return nil
				case <-reading.Done():
					return reading.Err()
				}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	tasks.Go(func() error {
		for c := range chunks {
			if err := p.ingest(ctx, c.jids, c.Batch); err != nil {
				return err
			}
			progress(len(c.jids), c.Skipped)
		}
		return p.tracker.flush(ctx)
	})
	return tasks.Wait()
}

func (p *pass) ingest(ctx context.Context, jids []string, batch jobcache.Batch) error {
	for _, jid := range jids {
		p.unreadable[jid] = true
	}
	for _, record := range batch.Records {
		delete(p.unreadable, record.Load.JID)
		unasked, err := p.tracker.restore(ctx, record, batch.Unfinished, true)
		if err != nil {
			return err
		}
		if job := (summary{Load: record.Load}); time.Since(job.started()) < longestJob {
			for _, minion := range unasked {
				p.unasked[minion] = true
			}
		}
	}
	p.tracker.mu.Lock()
	full := len(p.tracker.dirty) >= writeChunk
	p.tracker.mu.Unlock()
	if full {
		return p.tracker.flush(ctx)
	}
	return nil
}

func (p *pass) progress(read, skipped int) {
	p.report(func(status *api.HistoryStatus) {
		status.Read += read
		status.Skipped += skipped
	})
}

// tidy ends a pass that has read everything. Only then is anything expired.
func (p *pass) tidy(ctx context.Context, d difference) error {
	for seqs := range slices.Chunk(d.confirmed, writeChunk) {
		if err := p.tracker.index.MarkCached(ctx, seqs); err != nil {
			return err
		}
	}
	total := 0
	for rows := range slices.Chunk(d.expired, writeChunk) {
		n, err := p.tracker.forget(ctx, rows)
		total += n
		if err != nil {
			return err
		}
	}
	err := p.tracker.index.ForgetIntents(ctx, p.retentionNow.Add(-intentLife))
	if total > 0 {
		p.Log.Debug("expired jobs", "jobs", total)
		err = errors.Join(err, p.tracker.index.Tidy(ctx))
	}
	return errors.Join(err, p.tracker.index.Sweep(ctx))
}
