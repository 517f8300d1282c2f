// Package jobs starts jobs for callers, and answers their questions about the history. It decides who may do and see what.
//
// The files start* send jobs, run.go follows one for its caller, and read* answer from the index. The folders hold the rest:
//
//   - inbox queues the bus's events, and tracker applies them to the running jobs and judges those
//   - reconcile compares the index with the master's job cache
//   - indexer runs a tracker and a reconciler in this process, and replica asks the process that does
//   - index has the tables, and summary the form in which they hold a job
package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/indexer"
	"github.com/saltgate/saltgate/internal/jobs/reconcile"
	"github.com/saltgate/saltgate/internal/jobs/replica"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// Options are the parts and settings of a Service.
type Options struct {
	Link   link.Link
	Config *config.Source
	DB     *store.DB
	// Cluster is nil for one process. Secret seals what replicas tell each other.
	Cluster *cluster.Cluster
	Secret  store.Secret
	// OpenCache gives the reader of the master's job cache, which may itself read through the service.
	OpenCache func(link.Reader) jobcache.Reader
	// Fleet gives the minions with accepted keys.
	Fleet func(context.Context) (target.Fleet, error)
	// CheckTarget refuses a target that would keep the master matching for too long.
	CheckTarget func(*target.Target) error
	// PeerMissedSince reports whether another master of a cluster may have been out of touch after a time.
	PeerMissedSince func(time.Time) bool
	// BusRefusal, if not nil, gives the reason for which saltgate is refused the event bus, or nil.
	BusRefusal func() error
	// OnReturn, if not nil, hears each return as it is indexed, or on a replica that does not lead, as its bus brings it.
	// Backfilled returns come newest first. The load lacks its minions.
	// OnReturn must be quick, and must not call the service.
	OnReturn func(normalize.Load, normalize.Return)
	// Retention says which jobs are kept even after the master has expired them. Nil keeps none.
	Retention func(context.Context) (retention.Rule, error)
	// RetentionNow gives the time by which jobs and idempotency keys expire. Nil means time.Now.
	RetentionNow func() time.Time
	// ReconcileEvery is the time between two comparisons with the job cache. Zero means a minute.
	ReconcileEvery time.Duration
	// Stopping is closed when a shutdown begins, and ends long polls. It may be nil.
	Stopping <-chan struct{}
	Log      *slog.Logger
}

// Service is the jobs of one master. It is safe for concurrent use.
type Service struct {
	Options
	index     *index.Index
	bodies    summary.Bodies
	tracking  tracking
	observers observers
	// claims holds the intents and chosen jids that a request of this process is working on.
	claims claims
	// syndicFolder is what the master's folder of syndics held.
	syndicFolder syndicFolder
}

// Open prepares the index. One process also takes up the jobs that were running when it last stopped.
// The service needs its Listener on the bus, Run and Lead. Its other methods wait for Run to start.
func Open(ctx context.Context, o Options) (s *Service, err error) {
	if o.Retention == nil {
		o.Retention = retention.Rule{}.Always
	}
	if o.RetentionNow == nil {
		o.RetentionNow = time.Now
	}
	s = &Service{Options: o}
	s.index, err = index.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	s.bodies, err = summary.NewBodies(o.DB.Secret())
	if err != nil {
		return nil, err
	}
	if o.Cluster == nil {
		s.tracking, err = indexer.Open(ctx, s.indexerOptions())
	} else {
		s.tracking, err = replica.New(o.Cluster, o.Secret, s.indexerOptions())
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Service) indexerOptions() indexer.Options {
	cache := s.OpenCache(s)
	return indexer.Options{
		Tracker: tracker.Options{
			Index:           s.index,
			Cache:           cache,
			Config:          s.Config,
			AskMinions:      s.askMinions,
			Resources:       s.Resources,
			AskFleet:        s.askFleet,
			Unexpected:      s.unexpected,
			Syndics:         s.syndics,
			PeerMissedSince: s.PeerMissedSince,
			Bodies:          s.bodies,
			Streams:         tracker.NewStreams(),
			Observer:        &s.observers,
			OnReturn:        s.OnReturn,
			Log:             s.Log,
		},
		Reconciler: reconcile.Options{
			Cache:        cache,
			Config:       s.Config,
			AskMinions:   s.askMinions,
			Retention:    s.Retention,
			RetentionNow: s.RetentionNow,
			Interval:     s.ReconcileEvery,
			Log:          s.Log,
		},
	}
}

// Listener is what must hear every event of the master's bus.
func (s *Service) Listener() link.DrainListener { return s.tracking }

// Run does this process's work until ctx ends.
func (s *Service) Run(ctx context.Context) { s.tracking.Run(ctx) }

// Lead keeps the index for all replicas until ctx ends. For one process Run does that, and Lead returns at once.
func (s *Service) Lead(ctx context.Context) {
	if r, isReplica := s.tracking.(*replica.Replica); isReplica {
		r.Lead(ctx)
	}
}
