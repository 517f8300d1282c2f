package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
)

// pass is one comparison of the index with the job cache.
type pass struct {
	*Reconciler
	// began is the date at the start, and retentionNow the time by which jobs expire.
	began, retentionNow time.Time
	// afterGap says that events may have been missed since the last whole pass.
	afterGap bool

	listing     jobcache.Listing
	listed      map[string]bool
	listingTook time.Duration
	// unasked holds the minions that were taken as silent in a job that might still run.
	unasked map[string]bool
}

// difference is what the index lacks of a listing.
type difference struct {
	// unread are the jobs to read, newest first. reread are indexed jobs to look at again, which count as no progress.
	unread, reread []string
	// confirmed are indexed jobs that the cache lists for the first time.
	confirmed []int64
}

func (p *pass) run(ctx context.Context) error {
	listing, err := p.o.Cache.List(ctx)
	if err != nil {
		return err
	}
	p.listing = listing
	p.listingTook = time.Since(p.began)
	p.listed = make(map[string]bool, len(listing.JIDs))
	for _, jid := range listing.JIDs {
		p.listed[jid] = true
	}
	p.unasked = map[string]bool{}
	if p.afterGap {
		p.unreadable = map[string]bool{}
	}
	if err := p.tracker.Flush(ctx); err != nil {
		return err
	}
	d, err := p.compare(ctx)
	if err != nil {
		return err
	}
	expired, err := p.findExpired(ctx)
	if err != nil {
		return err
	}
	p.startProgress(len(d.unread))
	if err := p.backfill(ctx, d.unread, p.addProgress); err != nil {
		return err
	}
	if err := p.backfill(ctx, d.reread, func(int, int) {}); err != nil {
		return err
	}
	p.askAboutOldJobs(ctx)
	if err := p.tracker.Index().MarkCached(ctx, d.confirmed); err != nil {
		return err
	}
	// Only a pass that has read everything expires anything.
	if err := p.expire(ctx, expired); err != nil {
		return err
	}
	return p.stripSecrets(ctx)
}

// compare reads the rows of the listed jobs only, so its time does not depend on how long the history is.
func (p *pass) compare(ctx context.Context) (d difference, err error) {
	rows, err := p.tracker.Index().Heads(ctx, p.listing.JIDs)
	if err != nil {
		return d, err
	}
	indexed := make(map[string]bool, len(rows))
	for _, row := range rows {
		switch {
		case !p.mayHaveMore(row):
			indexed[row.JID] = true
			if !row.Cached {
				d.confirmed = append(d.confirmed, row.Seq)
			}
		case !p.afterGap: // After a gap it is read in its place among the unread jobs.
			indexed[row.JID] = true
			d.reread = append(d.reread, row.JID)
		}
	}
	for _, jid := range p.listing.JIDs {
		if !indexed[jid] && !p.unreadable[jid] {
			d.unread = append(d.unread, jid)
		}
	}
	return d, nil
}

// mayHaveMore reports whether the cache may have more of a listed job than the index does. Where masters share
// a cache, a young job may get returns that never pass this master's bus.
func (p *pass) mayHaveMore(row index.Row) bool {
	young := p.began.Sub(row.Started()) < time.Hour
	return row.Partial && (p.afterGap || !row.Cached || young && p.o.Cache.Direct())
}

// askAboutOldJobs asks the minions that were taken as silent for their running jobs. An answer reopens the job.
// Without one it stays over, as it would after a find_job.
func (p *pass) askAboutOldJobs(ctx context.Context) {
	if len(p.unasked) == 0 {
		return
	}
	err := p.o.AskMinions(ctx, slices.Collect(maps.Keys(p.unasked)), tracker.RunningJobs)
	if err != nil {
		p.o.Log.Warn("minions cannot be asked about the jobs that they never answered", "error", err)
	}
}

func (p *pass) startProgress(total int) {
	p.updateStatus(func(status *api.HistoryStatus) {
		if p.afterGap {
			status.Skipped = p.listing.Skipped
		}
		if p.afterGap || total > 0 {
			status.Read = 0
			status.Total = total
		}
	})
}

func (p *pass) addProgress(read, skipped int) {
	p.updateStatus(func(status *api.HistoryStatus) {
		status.Read += read
		status.Skipped += skipped
	})
}
