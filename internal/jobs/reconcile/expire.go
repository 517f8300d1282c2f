package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/index"
)

const (
	// removeChunk bounds the jobs that one transaction removes, as other writes wait for it.
	removeChunk = 64
	// intentLife is how long an idempotency key is remembered.
	intentLife = 7 * 24 * time.Hour
)

// findExpired gives the jobs that the listing lacks and that need not be kept. It reads no row that is within the retention.
func (p *pass) findExpired(ctx context.Context) (expired []index.Row, err error) {
	if p.listing.Partial {
		return nil, nil
	}
	rule, err := p.o.Retention(ctx)
	if err != nil || rule.KeepsAll(p.retentionNow) {
		return nil, err
	}
	var before time.Time
	if rule.For > 0 {
		before = p.retentionNow.Add(-rule.For)
	}
	listed := make(map[string]bool, len(p.listing.JIDs))
	for _, jid := range p.listing.JIDs {
		listed[jid] = true
	}
	keep := p.o.Config.Current().KeepJobs
	err = p.tracker.Index().HeadsBefore(ctx, before, func(row index.Row) {
		// A job that the cache never listed, such as a wheel call or a job under job_cache: False,
		// lives as long as the master would have kept it.
		tooOld := keep > 0 && p.retentionNow.Sub(row.Started()) > keep
		if !listed[row.JID] && (row.Cached || tooOld) && !rule.Keeps(row.Started(), p.retentionNow) {
			expired = append(expired, row)
		}
	})
	return expired, err
}

// expire removes jobs, and the idempotency keys that are too old.
func (p *pass) expire(ctx context.Context, expired []index.Row) error {
	total := 0
	for rows := range slices.Chunk(expired, removeChunk) {
		removed, err := p.tracker.Remove(ctx, rows)
		if err != nil {
			return err
		}
		total += removed
	}
	x := p.tracker.Index()
	if err := x.ForgetIntents(ctx, p.retentionNow.Add(-intentLife)); err != nil {
		return err
	}
	if total > 0 {
		p.o.Log.Debug("expired jobs", "jobs", total)
		if err := x.Tidy(ctx); err != nil {
			return err
		}
	}
	return x.Sweep(ctx) // An earlier pass may have left some of this work.
}
