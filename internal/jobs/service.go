// Package jobs starts jobs, follows them to a verdict, and keeps their history.
//
// A tracker holds the jobs that are running or not yet written. It is the one place that merges what is
// learnt about a job, whether from the bus, the master's acknowledgement or the job cache, and it writes
// to the index in batches. A read first applies whatever was heard before it began.
//
// Among replicas only the leader has a tracker. Each replica sends its callers' jobs itself and reads the index
// itself, and asks the leader for the rest.
//
// The files are named by part: start* sends jobs and run.go follows one for its caller, tracker* holds and judges them,
// reconciler* compares the index with the job cache, read* answers from the index, and replica* joins replicas.
// Package inbox queues the bus's events for the tracker, and package index has the tables.
//
// The package depends on auth, cluster, config, master, returner, store and normalize.
package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/cluster"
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
	// BusRefusal, if not nil, gives the reason for which saltgate is refused the event bus, or nil.
	BusRefusal func() error
	// OnReturn, if not nil, hears each return as it is indexed, or on a replica that does not lead, as its bus brings it.
	// Backfilled returns come newest first. The load lacks its minions. OnReturn must be quick, and must not call the service.
	OnReturn func(normalize.Load, normalize.Return)
	// Retention is the least time for which a job is kept, even after the master has expired it.
	Retention time.Duration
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
	cache     jobcache.Reader
	tracking  tracking
	observers observers
	// claims holds the intents and chosen jids that a request of this process is working on.
	claims claims
}

// Open prepares the index. One process also takes up the jobs that were running when it last stopped.
// The service needs its Listener on the bus, Run and Lead.
func Open(ctx context.Context, o Options) (s *Service, err error) {
	if o.RetentionNow == nil {
		o.RetentionNow = time.Now
	}
	s = &Service{Options: o}
	s.index, err = index.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	s.cache = o.OpenCache(s)
	if o.Cluster == nil {
		s.tracking, err = openIndexer(ctx, s)
	} else {
		s.tracking, err = newReplica(s)
	}
	return s, err
}

// Listener is what must hear every event of the master's bus.
func (s *Service) Listener() link.Listener { return s.tracking.listener() }

// Run does this process's work until ctx ends.
func (s *Service) Run(ctx context.Context) { s.tracking.run(ctx) }

// Lead keeps the index for all replicas until ctx ends. For one process Run does that, and Lead returns at once.
func (s *Service) Lead(ctx context.Context) {
	// A leader can be shut out of the index and keep its lease, as when the database is replaced by a standby.
	for r, isReplica := s.tracking.(*replica); isReplica && ctx.Err() == nil; cluster.Sleep(ctx, time.Second) {
		r.lead(ctx)
	}
}
