package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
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
	err = p.tracker.Index().HeadsBefore(ctx, before, func(row index.Row) {
		if p.goneFromMaster(row) && !rule.Keeps(row.Started(), p.retentionNow) {
			expired = append(expired, row)
		}
	})
	return expired, err
}

// goneFromMaster reports whether the master has expired a job. One that its cache never listed, such as a wheel call
// or a job under job_cache: False, lives as long as the master would have kept it.
func (p *pass) goneFromMaster(row index.Row) bool {
	keep := p.o.Config.Current().KeepJobs
	tooOld := keep > 0 && p.retentionNow.Sub(row.Started()) > keep
	return !p.listed[row.JID] && (row.Cached && !p.listing.Partial || tooOld)
}

// stripSecrets drops the secret results that the master no longer has, whatever the retention.
func (p *pass) stripSecrets(ctx context.Context) error {
	isSecret := func(row index.Row) bool {
		job, err := summary.Unpack(row)
		return err != nil || job.KeepsSecrets()
	}
	body, result := summary.Stripped()
	return p.tracker.Index().StripSecrets(ctx, p.goneFromMaster, isSecret, body, result)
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
