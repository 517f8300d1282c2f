// Package reconcile compares the job index with the master's job cache: at the start, after a gap in the bus, and
// from time to time. It hands the tracker the jobs that the index lacks, and expires those that the cache has dropped.
package reconcile

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
)

const (
	defaultInterval = time.Minute
	// viaMasterFactor spaces out the passes that make the master list its whole cache.
	viaMasterFactor = 10
	// idleFactor keeps the listing of a large cache to a small share of the time.
	idleFactor    = 50
	maxRetryDelay = 30 * time.Second
	// idleRetries is how often a failing pass through the master is repeated while nobody uses the gateway.
	idleRetries = 5
)

// Options are the parts and settings of a Reconciler.
type Options struct {
	Cache  jobcache.Reader
	Config *config.Source
	// AskMinions publishes a function under saltgate's own identity. The answers come over the bus.
	AskMinions func(ctx context.Context, minions []string, fun string, arg ...any) error
	// Retention says which jobs are kept even after the master has expired them.
	Retention func(context.Context) (retention.Rule, error)
	// RetentionNow gives the time by which jobs and idempotency keys expire.
	RetentionNow func() time.Time
	// Interval is the time between two passes. Zero means a minute.
	Interval time.Duration
	Log      *slog.Logger
}

// Reconciler keeps one tracker's index in step with the job cache. It is safe for concurrent use.
type Reconciler struct {
	o       Options
	tracker *tracker.Tracker
	// requested is raised by those who wait for a pass.
	requested wake.Signal
	// unreadable holds the listed jobs for which the cache gave no record. Only Run's goroutine uses it.
	unreadable map[string]bool

	mu     sync.Mutex
	status api.HistoryStatus
	// epoch is the bus's at the start of the latest whole pass.
	epoch uint64
	// next is closed when the next pass to start has ended.
	next chan struct{}
}

// New makes a reconciler, which needs Run.
func New(t *tracker.Tracker, o Options) *Reconciler {
	if o.Interval == 0 {
		o.Interval = defaultInterval
	}
	return &Reconciler{o: o, tracker: t, requested: wake.NewSignal(), next: make(chan struct{})}
}

// schedule says when the next pass is due.
type schedule struct {
	at       time.Time
	failures int
	// needsUse holds a pass back while the gateway is idle, as it would add a job to the cache.
	needsUse bool
}

// Run makes passes until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	// Normally the bus connects first. Without a master, a job cache may still be readable.
	plan := schedule{at: time.Now().Add(time.Second)}
	shortestPause := min(time.Second, r.o.Interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.tracker.Inbox().EpochChanged():
			plan.failures = 0
		case <-r.requested:
		case <-time.After(max(time.Until(plan.at), shortestPause)):
			if plan.needsUse && !r.tracker.Used() {
				continue
			}
		}
		plan = r.runPass(ctx, plan)
	}
}

// runPass makes one pass, and says when the next is due.
func (r *Reconciler) runPass(ctx context.Context, before schedule) schedule {
	bus := r.tracker.Inbox().State()
	r.tracker.ResetUsed()
	r.mu.Lock()
	p := &pass{Reconciler: r, began: time.Now(), retentionNow: r.o.RetentionNow(), afterGap: r.epoch != bus.Epoch}
	ended := r.next
	r.next = make(chan struct{})
	r.mu.Unlock()
	defer close(ended)

	err := p.run(ctx)
	if ctx.Err() != nil {
		return before
	}
	r.conclude(bus, err)
	viaMaster := !r.o.Cache.Direct()
	if err != nil {
		delay := min(time.Second<<min(before.failures, idleRetries), maxRetryDelay)
		return schedule{
			at:       time.Now().Add(delay),
			failures: before.failures + 1,
			needsUse: viaMaster && before.failures >= idleRetries,
		}
	}
	delay := max(r.o.Interval, idleFactor*p.listingTook)
	if viaMaster {
		delay = max(delay, viaMasterFactor*r.o.Interval)
	}
	return schedule{at: time.Now().Add(delay), needsUse: viaMaster}
}

// conclude records how a pass has ended. bus is the state of the bus when it began.
func (r *Reconciler) conclude(bus inbox.State, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlierError := r.status.Error
	if err != nil {
		r.status.Error = new("the job cache cannot be read: " + err.Error())
		if earlierError == nil || *earlierError != *r.status.Error {
			r.o.Log.Error("the job cache cannot be read; the history may lack jobs, and none is expired", "error", err)
		}
		return
	}
	if earlierError != nil || r.epoch != bus.Epoch {
		r.o.Log.Info("the job history agrees with the job cache", "read", r.status.Read, "skipped", r.status.Skipped)
	}
	r.epoch = bus.Epoch
	r.status.Error = nil
	r.status.ReconciledAt = new(time.Now().UTC())
}

// Reconcile returns when a pass that starts after this call has ended, or when ctx does.
func (r *Reconciler) Reconcile(ctx context.Context) {
	r.mu.Lock()
	ended := r.next
	r.mu.Unlock()
	r.requested.Raise()
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// History says how far the index agrees with the job cache.
func (r *Reconciler) History() api.HistoryStatus {
	bus := r.tracker.Inbox().State()
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.status
	status.Current = bus.Connected && r.epoch == bus.Epoch && status.Error == nil
	status.ReturnsUnstored = r.tracker.ReturnsUnstored()
	return status
}

func (r *Reconciler) updateStatus(change func(*api.HistoryStatus)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}
