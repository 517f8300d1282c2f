package audit

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/platform/retention"
)

const (
	// maxPending bounds the records that wait in memory for the database.
	maxPending = 10_000
	retryEvery = time.Second
	// sweepSize bounds a transaction that removes old records, as other writers wait for it.
	sweepSize = 5000
)

// saveOrQueue stores a record of something that has happened. If that fails it logs the record, and Run tries again.
func (t *Trail) saveOrQueue(ctx context.Context, r *row) {
	err := t.writer.save(ctx, r)
	if err == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	message := "an audit record is lost"
	if len(t.pending) < maxPending {
		t.pending = append(t.pending, r)
		message = "an audit record waits for the database"
	}
	t.log.ErrorContext(ctx, message, "action", r.action, "outcome", r.outcome, "user", r.user,
		"address", r.address, "jid", r.jid, "error", err)
}

// flushPending stores the pending records, and gives the number that are left.
func (t *Trail) flushPending(ctx context.Context) int {
	t.mu.Lock()
	rows := slices.Clone(t.pending)
	t.mu.Unlock()
	if len(rows) == 0 {
		return 0
	}
	if err := t.writer.save(ctx, rows...); err != nil {
		return len(rows)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending = slices.Delete(t.pending, 0, len(rows))
	return len(t.pending)
}

// Run stores pending records and removes old ones until ctx ends. It counts their age up to retentionNow.
func (t *Trail) Run(ctx context.Context, policy *retention.Policy, retentionNow func() time.Time) {
	retry := time.Tick(retryEvery)
	sweep := time.After(0)
	for {
		select {
		case <-ctx.Done():
			if left := t.flushPending(ctx); left > 0 {
				t.log.Error("audit records are lost, as the database is still unavailable", "records", left)
			}
			return
		case <-retry:
			t.flushPending(ctx)
		case <-sweep:
			rule, err := policy.Rule(ctx)
			if err == nil {
				err = t.sweep(ctx, rule, retentionNow())
			}
			if err != nil && ctx.Err() == nil {
				t.log.Error("removing old audit records", "error", err)
			}
			sweep = time.After(time.Hour)
		}
	}
}

func (t *Trail) sweep(ctx context.Context, rule retention.Rule, now time.Time) error {
	from, oldest := rule.UnknownBefore.UnixMicro(), now.Add(-rule.For).UnixMicro()
	if err := t.remove(ctx, `id >= $2 AND id < $3`, from, oldest); err != nil {
		return err
	}
	// An id is a timestamp that never decreases. After a clock that was ahead has been corrected, ids stay in the
	// future, so such records are aged by their recorded time.
	return t.remove(ctx, `id - recorded_at > 1000000 AND recorded_at >= $2 AND recorded_at < $3 AND id > $4`,
		from, oldest, t.now().UnixMicro())
}

func (t *Trail) remove(ctx context.Context, condition string, args ...any) error {
	query := `DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE ` + condition + ` LIMIT $1)`
	args = append([]any{sweepSize}, args...)
	for {
		removed, err := t.db.Exec(ctx, query, args...)
		if err != nil || removed < sweepSize {
			return err
		}
	}
}

// Span gives the times of the first and the latest record.
func (t *Trail) Span(ctx context.Context) (span retention.Span, err error) {
	span.Oldest, err = t.timeOf(ctx, `ORDER BY id`)
	if err != nil {
		return span, err
	}
	span.Newest, err = t.timeOf(ctx, `ORDER BY id DESC`)
	return span, err
}
