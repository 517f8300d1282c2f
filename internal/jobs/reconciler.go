package jobs

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/platform/wake"
)

const (
	defaultReconcileEvery = time.Minute
	// viaMasterFactor spaces out the passes that make the master list its whole cache.
	viaMasterFactor = 10
	// idleFactor keeps the listing of a large cache to a small share of the time.
	idleFactor    = 50
	maxRetryDelay = 30 * time.Second
	// idleRetries is how often a failing pass through the master is repeated while nobody uses the gateway.
	idleRetries = 5
)

// reconciler compares the index with the job cache: at the start, after a gap in the bus, and from time to time.
type reconciler struct {
	*Service
	tracker *tracker
	// requested is raised by those who wait for a pass.
	requested wake.Signal
	// unreadable holds the listed jobs for which the cache gave no record. Only run's goroutine uses it.
	unreadable map[string]bool

	mu     sync.Mutex
	status api.HistoryStatus
	// epoch is the bus's at the start of the latest whole pass.
	epoch uint64
	// next is closed when the next pass to start has ended.
	next chan struct{}
}

func newReconciler(s *Service, t *tracker) *reconciler {
	return &reconciler{Service: s, tracker: t, requested: wake.NewSignal(), next: make(chan struct{})}
}

// schedule says when the next pass is due.
type schedule struct {
	at       time.Time
	failures int
	// needsUse holds a pass back while the gateway is idle, as it would add a job to the cache.
	needsUse bool
}

func (r *reconciler) run(ctx context.Context) {
	// Normally the bus connects first. Without a master, a job cache may still be readable.
	plan := schedule{at: time.Now().Add(time.Second)}
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.tracker.inbox.EpochChanged():
			plan.failures = 0
		case <-r.requested:
		case <-time.After(max(time.Until(plan.at), min(time.Second, r.every()))):
			if plan.needsUse && !r.tracker.active.Load() {
				continue
			}
		}
		plan = r.runPass(ctx, plan)
	}
}

func (r *reconciler) every() time.Duration { return cmp.Or(r.ReconcileEvery, defaultReconcileEvery) }

func (r *reconciler) runPass(ctx context.Context, before schedule) schedule {
	bus := r.tracker.inbox.State()
	r.tracker.active.Store(false)
	r.mu.Lock()
	p := &pass{reconciler: r, began: time.Now(), retentionNow: r.RetentionNow(), afterGap: r.epoch != bus.Epoch}
	ended := r.next
	r.next = make(chan struct{})
	r.mu.Unlock()
	defer close(ended)

	err := p.run(ctx)
	if ctx.Err() != nil {
		return before
	}
	r.conclude(bus, err)
	if err != nil {
		delay := min(time.Second<<min(before.failures, idleRetries), maxRetryDelay)
		return schedule{time.Now().Add(delay), before.failures + 1, !r.cache.Direct() && before.failures >= idleRetries}
	}
	delay := max(r.every(), idleFactor*p.listingTook)
	if !r.cache.Direct() {
		delay = max(delay, viaMasterFactor*r.every())
	}
	return schedule{at: time.Now().Add(delay), needsUse: !r.cache.Direct()}
}

func (r *reconciler) conclude(bus inbox.State, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	failing := r.status.Error
	if err != nil {
		r.status.Error = new("the job cache cannot be read: " + err.Error())
		if failing == nil || *failing != *r.status.Error {
			r.Log.Error("the job cache cannot be read; the history may lack jobs, and none is expired", "error", err)
		}
		return
	}
	if failing != nil || r.epoch != bus.Epoch {
		r.Log.Info("the job history agrees with the job cache", "read", r.status.Read, "skipped", r.status.Skipped)
	}
	r.epoch, r.status.Error, r.status.ReconciledAt = bus.Epoch, nil, new(time.Now().UTC())
}

// await returns when a pass that starts after this call has ended, or when ctx does.
func (r *reconciler) await(ctx context.Context) {
	r.mu.Lock()
	ended := r.next
	r.mu.Unlock()
	r.requested.Raise()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

func (r *reconciler) report(change func(*api.HistoryStatus)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}

func (r *reconciler) history() api.HistoryStatus {
	bus := r.tracker.inbox.State()
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.status
	status.Current = bus.Connected && r.epoch == bus.Epoch && status.Error == nil
	return status
}
