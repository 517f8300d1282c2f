// Package jobstest runs the job service over a real index, with a master and a job cache that do what a test scripts.
// It is for orders of events that no running master can be made to produce.
package jobstest

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/indexer"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Master settings under which silent minions are given up at once, or not before a test moves time on.
const (
	Hasty  = "timeout: 0.05\ngather_job_timeout: 0.05"
	Manual = "timeout: 3600\ngather_job_timeout: 3600"
)

// Ping is a job for every minion.
var Ping = jobs.Request{Fun: "test.ping", Target: target.Spec{Tgt: "*"}}

// Rig is a running service.
type Rig struct {
	*jobs.Service
	Tracker *tracker.Tracker
	T       *testing.T
	// Admin may run every function on minions, and read all jobs.
	Admin *auth.Caller
	// StopTicks stops telling the service that the bus is drained, until Restart.
	StopTicks func()

	// PeerMissed says that another master of the cluster is out of touch.
	PeerMissed atomic.Bool

	indexer *indexer.Indexer
	stop    func()

	// The service uses the rest, so a test changes it inside With unless the service is idle.
	mu sync.Mutex
	// OnPublish answers a caller's publish. The service's own are acknowledged, and kept in probes.
	OnPublish func(link.Publication) (link.Ack, error)
	probes    []link.Publication
	lastJID   time.Time
	// Denied names a function that the service's own account may not run.
	Denied    string
	Inventory target.Fleet
	// Cached is the job cache, and CacheErr its failure.
	Cached   map[string]normalize.Record
	CacheErr error
	// Partial makes its listings partial, and Indirect makes it one that is read through the master.
	Partial, Indirect bool
	Listings          int
	// Heard has the minion of each return that OnReturn was given.
	Heard []string
}

// Check ends a test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New starts a service for a master with these settings, on the database that the tests have chosen.
func New(t *testing.T, settings string) *Rig {
	t.Helper()
	return NewOn(t, storetest.Chosen(t), settings)
}

// NewWithResource is New for a fleet in which web1 manages the resource fan.
func NewWithResource(t *testing.T) *Rig {
	t.Helper()
	r := New(t, Manual)
	r.Inventory = target.Fleet{
		Minions:   []target.Minion{{ID: "web1"}},
		Resources: []target.Resource{{ID: "fan", Minion: "web1"}},
	}
	return r
}

// NewOn is New on a given database.
func NewOn(t *testing.T, db *store.DB, settings string) *Rig {
	t.Helper()
	m, err := config.Parse("netapi_enable_clients: [local]\nexternal_auth: {file: {admin: ['.*', '@jobs']}}\n" + settings)
	Check(t, err)
	r := &Rig{T: t, Cached: map[string]normalize.Record{}}
	r.Admin = auth.NewCaller(link.Token{Name: "admin", Eauth: "file", Value: "t"}, func() *value.Map { return m.Opts })
	r.open(jobs.Options{
		Link:            master{rig: r},
		Config:          config.NewSource(m),
		DB:              db,
		Log:             slog.New(slog.DiscardHandler),
		ReconcileEvery:  time.Hour,
		OpenCache:       func(link.Reader) jobcache.Reader { return cache{r} },
		Fleet:           func(context.Context) (target.Fleet, error) { return r.Inventory, nil },
		PeerMissedSince: func(time.Time) bool { return r.PeerMissed.Load() },
		CheckTarget:     func(*target.Target) error { return nil },
		OnReturn: func(_ normalize.Load, ret normalize.Return) {
			r.With(func() { r.Heard = append(r.Heard, ret.Minion) })
		},
	})
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *Rig) open(o jobs.Options) {
	service, err := jobs.Open(r.T.Context(), o)
	Check(r.T, err)
	r.Service = service
	r.indexer = service.Listener().(*indexer.Indexer)
	r.Tracker = r.indexer.Tracker

	service.Listener().Connected()
	<-r.Tracker.Inbox().EpochChanged() // The pass below is then the only one.

	ctx, cancel := context.WithCancel(r.T.Context())
	ticks, stopTicks := context.WithCancel(ctx)
	var running, ticking sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	ticking.Go(func() {
		for cluster.Sleep(ticks, 10*time.Millisecond) {
			service.Listener().Drained(time.Now())
		}
	})
	r.StopTicks = func() {
		stopTicks()
		ticking.Wait()
	}
	r.stop = func() {
		r.StopTicks()
		cancel()
		running.Wait()
	}
	r.Reconcile()
}

// Restart stops the service, and opens it again with its Options as they are now.
func (r *Rig) Restart() {
	r.stop()
	r.open(r.Options)
}

// Reconcile compares the index with the job cache.
func (r *Rig) Reconcile() { r.indexer.Reconcile(r.T.Context()) }

// With calls fn under the rig's lock.
func (r *Rig) With(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// State describes a job as in "failed db1:failed web1:succeeded", or gives "absent".
func (r *Rig) State(jid string) string {
	r.T.Helper()
	job, err := r.Job(r.T.Context(), r.Admin, jid, 0)
	if errors.Is(err, api.NotFound) {
		return "absent"
	}
	Check(r.T, err)
	returns, err := r.Returns(r.T.Context(), r.Admin, jid, jobs.ReturnQuery{Limit: 10})
	Check(r.T, err)
	words := []string{string(job.Status)}
	for _, ret := range returns.Items {
		words = append(words, ret.Minion+":"+string(ret.Status))
	}
	return strings.Join(words, " ")
}

// Want ends the test unless a job has this State.
func (r *Rig) Want(jid, state string) {
	r.T.Helper()
	if got := r.State(jid); got != state {
		r.T.Fatalf("the job is %q, want %q", got, state)
	}
}

// Eventually is Want after a wait.
func (r *Rig) Eventually(jid, state string) {
	r.T.Helper()
	r.Until(func() bool { return r.State(jid) == state })
	r.Want(jid, state)
}

// Until waits for a condition, for up to a minute. The caller checks it afterwards.
func (r *Rig) Until(done func() bool) {
	deadline := time.Now().Add(time.Minute)
	for !done() && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
