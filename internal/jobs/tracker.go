package jobs

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
)

// tracker holds the jobs that are running or not yet written.
type tracker struct {
	inbox    *inbox.Inbox
	index    *index.Index
	config   *config.Source
	onReturn func(normalize.Load, normalize.Return)
	// resources may ask the master, so it must not be called under the lock.
	resources func(context.Context) (*Resources, error)
	// forward, if not nil, is given each return that the bus brings, under the lock.
	forward func(delivery)
	log     *slog.Logger

	// dirtied is raised when there is something to write.
	dirtied wake.Signal
	// dueSoon is raised when a job needs watching before an idle watch would end.
	dueSoon wake.Signal
	// deposed is raised when another process has become the writer of the index.
	deposed wake.Signal
	// active says that somebody has run a job or read the history since the reconciler last cleared it.
	active atomic.Bool

	// writing is held during each write to the index. It is taken before mu.
	writing sync.Mutex

	mu    sync.Mutex
	jobs  map[string]*job
	dirty map[*job]struct{}
	// dirtyBytes sums the returns that wait to be written.
	dirtyBytes int
	// dirtySince is when the oldest change that waits was made.
	dirtySince time.Time
	// unwritable says that the last write failed.
	unwritable bool
	// inParts holds the new jobs of which the job cache has given only a part so far.
	inParts map[string]bool
	// sending holds the streaming runs whose jid is not known yet.
	sending    map[*Run]struct{}
	wheelCalls wheelCalls
	journal    journal
	notifier   notifier
}

func newTracker(s *Service, x *index.Index) *tracker {
	return &tracker{
		inbox: inbox.New(s.Config, s.Log), index: x, config: s.Config, onReturn: s.OnReturn, resources: s.Resources, log: s.Log,
		dirtied: wake.NewSignal(), dueSoon: wake.NewSignal(), deposed: wake.NewSignal(),
		jobs: map[string]*job{}, dirty: map[*job]struct{}{}, sending: map[*Run]struct{}{},
		inParts: map[string]bool{}, journal: newJournal(),
		notifier: notifier{observer: &s.observers, ownCalls: map[string]int{}, held: map[string][]*Change{}},
	}
}

// lock takes the tracker's lock, and applies the events that have been heard so far. Whoever does so also writes
// the returns out when they pile up, so that a slow index leaves events in the inbox, which is bounded.
func (t *tracker) lock(ctx context.Context) {
	// The events are everybody's, so the end of the request that happens to apply them must not lose any.
	ctx = context.WithoutCancel(ctx)
	t.mu.Lock()
	t.writeIfFull(ctx)
	events, dropped := t.inbox.Take(func(jid string) bool { return t.jobs[jid] != nil })
	var failure error
	for e := range events {
		if err := t.apply(ctx, e); err != nil {
			failure = err
		}
		t.writeIfFull(ctx)
	}
	if failure != nil {
		t.log.Error("events were not indexed, and are looked for in the job cache", "error", failure)
		t.inbox.Miss()
	}
	if dropped || failure != nil {
		t.notifier.observer.JobsMissed()
	}
}

func (t *tracker) unlock() { t.mu.Unlock() }

// applyEvents applies the events that have been heard so far.
func (t *tracker) applyEvents(ctx context.Context) {
	t.lock(ctx)
	t.unlock()
}

// intake applies events as they arrive.
func (t *tracker) intake(ctx context.Context) {
	for t.inbox.Await(ctx) {
		t.applyEvents(ctx)
	}
}

// find gives a job from memory or else from the index, or sql.ErrNoRows.
// One from the index stays in memory only if it is then touched.
func (t *tracker) find(ctx context.Context, jid string) (*job, error) {
	if j := t.jobs[jid]; j != nil {
		return j, nil
	}
	row, err := t.index.Job(ctx, jid)
	if err != nil {
		return nil, err
	}
	j := t.newJob(jid)
	j.summary, err = unpackSummary(row)
	if err != nil {
		return nil, err
	}
	roster, err := t.index.Roster(ctx, row.Seq)
	j.cached, j.Tally = row.Cached, tally{}
	for _, r := range roster {
		j.slots[r.Minion] = &slot{Return: r}
		j.count(j.slots[r.Minion], 1)
	}
	return j, err
}

// live gives a job as it is in memory, or nil.
func (t *tracker) live(ctx context.Context, jid string) *summary {
	t.lock(ctx)
	defer t.unlock()
	if j := t.jobs[jid]; j != nil {
		return new(j.summary)
	}
	return nil
}

// update calls change on a job, if there is one with that jid.
func (t *tracker) update(ctx context.Context, jid string, change func(*job)) error {
	j, err := t.find(ctx, jid)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err == nil {
		change(j)
	}
	return err
}

func (t *tracker) newJob(jid string) *job {
	j := emptyJob()
	j.Load.JID = jid
	m := t.config.Current()
	j.setTimeouts(m.Timeout, m.GatherJobTimeout)
	return j
}

// touch follows every change to a job: it judges it, queues it for the index, and ends its runs if it is over.
func (t *tracker) touch(j *job) {
	before := j.Status
	j.judge()
	t.notifier.report(j, before)
	t.jobs[j.Load.JID] = j
	t.dirty[j] = struct{}{}
	if t.dirtySince.IsZero() {
		t.dirtySince = time.Now()
	}
	t.dirtied.Raise()
	if j.isDueSoon(time.Now()) {
		t.dueSoon.Raise()
	}
	if j.Status != api.JobRunning {
		for _, run := range j.runs {
			run.finish(j)
		}
		j.runs = nil
	}
}

// resume takes up the jobs that the index has as running.
func (t *tracker) resume(ctx context.Context) error {
	t.lock(ctx)
	defer t.unlock()
	running := index.Filter{Shapes: index.Shapes{Statuses: []api.JobStatus{api.JobRunning}, Hidden: true}}
	return t.index.Walk(ctx, running, func(row index.Row) bool {
		if err := t.update(ctx, row.JID, t.touch); err != nil {
			t.log.Error("a running job cannot be taken up", "jid", row.JID, "error", err)
		}
		return true
	})
}
