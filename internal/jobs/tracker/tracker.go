// Package tracker follows jobs to their verdicts. It is the one place that merges what is learned about a job,
// whether from the bus, from the master's acknowledgement or from the job cache.
//
// One goroutine, the owner, holds the jobs that are running or not yet written. It does no I/O and waits for nobody.
// Other goroutines send it functions to run (owner.go), and it starts a goroutine for each piece of I/O that it needs:
// writing the index (writer.go), reading a job back from it (loader.go), asking minions (probes.go), reading the job
// cache (restore.go) and the inventory (survey.go). docs/architecture.md has the picture.
//
// Exported methods may be called from any goroutine. The others run on the owner, unless their comment says otherwise.
package tracker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
)

// lastWritePatience bounds the last write of a tracker that is stopping.
const lastWritePatience = 15 * time.Second

// Options are the parts of a Tracker. All but OnReturn are required.
type Options struct {
	Index  *index.Index
	Cache  jobcache.Reader
	Config *config.Source
	Bodies summary.Bodies
	// AskMinions publishes a function under saltgate's own identity. The answers come over the bus.
	AskMinions func(ctx context.Context, minions []string, fun string, arg ...any) error
	// AskFleet does that on every minion.
	AskFleet func(ctx context.Context, fun string, arg ...any) error
	// Resources reads the fleet's resources.
	Resources func(context.Context) (*Resources, error)
	// Unexpected gives the minions that may match a job's target although the master cannot know.
	Unexpected func(context.Context, normalize.Load) ([]string, error)
	// Syndics gives the master's syndics. heard are those that the bus has shown.
	Syndics func(ctx context.Context, heard []string) ([]string, error)
	// PeerMissedSince reports whether another master of a cluster may have been out of touch after a time.
	// It must be quick.
	PeerMissedSince func(time.Time) bool
	// Streams, Observer and OnReturn are called by the owner, so they must be quick and must not call the tracker.
	Streams  *Streams
	Observer Observer
	OnReturn func(normalize.Load, normalize.Return)
	Log      *slog.Logger
}

// Tracker holds the jobs that are running or not yet written. There is one at a time for a database.
type Tracker struct {
	o     Options
	inbox *inbox.Inbox
	// index is the writer's copy of o.Index.
	index *index.Index

	// The owner runs the functions that come on these. It leaves events waiting while the index is behind.
	events, requests chan func()
	// stopped is closed when the owner has ended.
	stopped chan struct{}
	// tasks are the goroutines that do the owner's I/O, and working is their context.
	tasks   sync.WaitGroup
	working context.Context

	deposed wake.Signal
	used    atomic.Bool
	// unstoredAt is the time in Unix nanoseconds of the latest return that the master has not stored, or 0.
	unstoredAt atomic.Int64

	// The rest belongs to the owner.

	jobs       map[string]*job
	writer     writer
	loader     loader
	notifier   notifier
	journal    journal
	wheelCalls []*wheelCall
	progress   progress
	syndics    syndics
	// unsurveyed are the jobs whose survey has yet to start.
	unsurveyed []*job
	// unstored has the time of each recent return that the master has not stored.
	unstored map[returnKey]time.Time
	// inParts holds the new jobs of which the job cache has given only a part so far.
	inParts map[string]bool
	// earlySignals holds the stored kills of jobs that the job cache has yet to give, by those jobs' ids.
	earlySignals map[string][]storedSignal
	// probing says that a round of probes is being sent, or has just been.
	probing bool
	// dropping says that the last event was dropped for lack of memory.
	dropping bool
}

// Open shuts every earlier tracker out of the index, and takes up the jobs that the index has as running.
// The tracker needs its Inbox on the bus, and Run.
func Open(ctx context.Context, o Options) (*Tracker, error) {
	writable, err := o.Index.Writer(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tracker{
		o:            o,
		inbox:        inbox.New(o.Config, o.Log),
		index:        writable,
		events:       make(chan func()),
		requests:     make(chan func()),
		stopped:      make(chan struct{}),
		deposed:      wake.NewSignal(),
		jobs:         map[string]*job{},
		writer:       newWriter(),
		loader:       newLoader(),
		notifier:     newNotifier(o.Observer),
		journal:      newJournal(),
		inParts:      map[string]bool{},
		earlySignals: map[string][]storedSignal{},
		progress:     progress{},
		syndics:      syndics{heard: map[string]syndic{}},
		unstored:     map[returnKey]time.Time{},
	}
	if err := t.resume(ctx); err != nil {
		return nil, fmt.Errorf("taking up the running jobs: %w", err)
	}
	return t, nil
}

// resume runs before the owner starts.
func (t *Tracker) resume(ctx context.Context) error {
	running := index.Filter{Shapes: index.Shapes{Statuses: []api.JobStatus{api.JobRunning}, Hidden: true}}
	return t.index.Walk(ctx, running, func(row index.Row) bool {
		j, err := t.loadRow(ctx, row)
		if err != nil {
			t.o.Log.Error("a running job cannot be taken up", "jid", row.JID, "error", err)
		} else {
			j.resumed = true
			t.planSurvey(j, j.Load)
			t.touch(j)
		}
		return true
	})
}

// Run works until ctx ends, and then writes what is left.
func (t *Tracker) Run(ctx context.Context) {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	t.working = working
	t.tasks.Go(t.own)
	t.tasks.Go(func() { t.inbox.Run(working, receiver{t}) })
	<-ctx.Done()

	lastWrite, cancel := context.WithTimeout(working, lastWritePatience)
	defer cancel()
	if err := t.Flush(lastWrite); err != nil {
		t.o.Log.Error("the latest jobs were not indexed; they will be read from the job cache", "error", err)
	}
	stop()
	t.tasks.Wait()
}

// Inbox is what must hear every event of the master's bus.
func (t *Tracker) Inbox() *inbox.Inbox { return t.inbox }

// Index gives the index as its one writer has it. Changes through it fail once another tracker has taken over.
func (t *Tracker) Index() *index.Index { return t.index }

// Deposed wakes one receiver when another process has become the writer of the index.
func (t *Tracker) Deposed() <-chan struct{} { return t.deposed }

// Used reports whether somebody has run a job or read the history since ResetUsed.
func (t *Tracker) Used() bool { return t.used.Load() }

// ResetUsed makes Used false.
func (t *Tracker) ResetUsed() { t.used.Store(false) }

// newJob makes a job that is not yet among the tracker's. Any goroutine may call it.
func (t *Tracker) newJob(jid string) *job {
	j := emptyJob()
	j.Load.JID = jid
	j.begunAt = j.Started()
	settings := t.o.Config.Current()
	j.setTimeouts(settings.Timeout, settings.GatherJobTimeout)
	return j
}

// touch must follow every change to a job. It judges the job, queues it for the index, and tells those who listen.
func (t *Tracker) touch(j *job) {
	before := j.Status
	j.judge()
	t.jobs[j.Load.JID] = j
	t.writer.markDirty(j)
	if !j.onlyCountsChanged(before) {
		t.writer.unlisted[j] = t.writer.latest
	}
	t.notifier.report(j, before)
	j.tellWaiters()
}
