// Package jobs starts jobs, follows them to a verdict, and keeps their history.
//
// A tracker holds the jobs that are running or not yet written. It is the one place that merges what is
// learnt about a job, whether from the bus, the master's acknowledgement or the job cache, and it writes
// to the index in batches. A read first applies whatever was heard before it began.
//
// The package depends on auth, config, master, returner, store and normalize.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/returner"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// Options are the parts and settings of a Service.
type Options struct {
	Link   master.Link
	Config *config.Source
	DB     *store.DB
	// OpenCache gives the reader of the master's job cache, which may itself read through the service.
	OpenCache func(master.Reader) returner.Reader
	// Fleet gives the minions with accepted keys.
	Fleet func(context.Context) (target.Fleet, error)
	// CheckTarget refuses a target that would keep the master matching for too long.
	CheckTarget func(*target.Target) error
	// OnReturn, if not nil, hears each return once, as it is indexed. Backfilled returns come newest first.
	// The load lacks its minions. OnReturn must be quick, and must not call the service.
	OnReturn func(normalize.Load, normalize.Return)
	// Retention is the least time for which a job is kept, even after the master has expired it.
	Retention time.Duration
	// ReconcileEvery is the time between two comparisons with the job cache. Zero means a minute.
	ReconcileEvery time.Duration
	// Stopping is closed when a shutdown begins, and ends long polls. It may be nil.
	Stopping <-chan struct{}
	Log      *slog.Logger
}

// Service is the jobs of one master. It is safe for concurrent use.
type Service struct {
	Options
	index      *index.Index
	cache      returner.Reader
	tracker    *tracker
	reconciler *reconciler
	// claims holds the intents and chosen jids that a request is working on.
	claims claims
}

// Open prepares the index, and takes up the jobs that were running when it was last closed.
// The service needs its Listener on the bus, and Run.
func Open(ctx context.Context, o Options) (*Service, error) {
	x, err := index.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	s := &Service{Options: o, index: x, tracker: newTracker(o, x)}
	s.cache, s.reconciler = o.OpenCache(s), newReconciler(s)
	return s, s.tracker.resume(ctx)
}

// Listener is what must hear every event of the master's bus.
func (s *Service) Listener() master.Listener { return s.tracker.bus }

// Run does the service's work until ctx ends, and then writes what is left.
func (s *Service) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { s.tracker.intake(ctx) })
	tasks.Go(func() { s.tracker.writeBehind(ctx) })
	tasks.Go(func() { s.watch(ctx) })
	tasks.Go(func() { s.reconciler.run(ctx) })
	tasks.Wait()
	if err := s.tracker.flush(ctx); err != nil {
		s.Log.Error("the latest jobs were not indexed; the next start reads them from the job cache", "error", err)
	}
}

// signal wakes one waiter, and never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
