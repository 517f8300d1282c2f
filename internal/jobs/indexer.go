package jobs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// indexer runs the tracker, its probes and the reconciler in this process. There is one at a time for a database.
type indexer struct {
	*Service
	tracker    *tracker
	reconciler *reconciler
}

// openIndexer shuts every earlier indexer out of the index, and takes up the jobs that it has as running.
func openIndexer(ctx context.Context, s *Service) (*indexer, error) {
	writer, err := s.index.Writer(ctx)
	if err != nil {
		return nil, err
	}
	t := newTracker(s, writer)
	return &indexer{s, t, newReconciler(s, t)}, t.resume(ctx)
}

func (x *indexer) listener() link.Listener { return x.tracker.inbox }
func (x *indexer) busState() inbox.State   { return x.tracker.inbox.State() }

// run works until ctx ends, and then writes what is left.
func (x *indexer) run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { x.tracker.intake(ctx) })
	tasks.Go(func() { x.tracker.writeBehind(ctx) })
	tasks.Go(func() { x.watch(ctx) })
	tasks.Go(func() { x.reconciler.run(ctx) })
	tasks.Wait()
	if err := x.tracker.flush(ctx); err != nil {
		x.Log.Error("the latest jobs were not indexed; they will be read from the job cache", "error", err)
	}
}

func (x *indexer) launch(ctx context.Context, l launch) error {
	ctx = context.WithoutCancel(ctx)
	t, epoch := x.tracker, x.busState().Epoch
	if l.ownFun != "" {
		defer t.ownCall(l.ownFun)()
	}
	if l.run.stream {
		// Returns can overtake the acknowledgement that names their jid.
		t.lock(ctx)
		t.sending[l.run] = struct{}{}
		t.unlock()
	}
	done := t.inbox.Sending() // If the master is slow, watch applies what the inbox keeps back.
	accepted, err := l.dispatch()
	done()
	t.lock(ctx)
	defer t.unlock()
	delete(t.sending, l.run)
	if err != nil {
		return err
	}
	j, err := t.accept(ctx, accepted, epoch)
	if err != nil {
		return x.cannotFollow(l.run.JID, err)
	}
	l.run.named(accepted)
	t.attach(l.run, j)
	t.touch(j)
	return nil
}

// accept merges a job that a gateway has started, which must then be touched. epoch is the bus's when it was sent.
func (t *tracker) accept(ctx context.Context, a acceptance, epoch uint64) (*job, error) {
	j, fresh, err := t.open(ctx, a.load.JID)
	if err != nil {
		return nil, err
	}
	if fresh {
		j.begin(a.load, epoch, t.config.Current())
		j.note(&Change{kind: api.EventJobStarted})
	}
	j.Sent = true
	if a.own {
		j.markOwn()
	}
	j.restart(cmp.Or(a.timeout, j.timeout), cmp.Or(a.gather, j.gather))
	j.learn(a.load, api.ReturnPending)
	// The master's event may have trimmed the arguments, and does not mark a runner's keywords.
	j.Load.Arg, j.Load.Masked = a.load.Arg, a.load.Masked
	if a.reply != nil {
		// The reply is whole, where the event may be trimmed.
		err = t.merge(ctx, j, a.result, a.reply)
		j.rereads = 0
	}
	return j, err
}

func (t *tracker) attach(run *Run, j *job) {
	run.mu, run.job, j.runs = &t.mu, j, append(j.runs, run)
	run.leave = func() { j.runs = slices.DeleteFunc(j.runs, func(other *Run) bool { return other == run }) }
}

func (x *indexer) follow(ctx context.Context, run *Run) error {
	t := x.tracker
	t.lock(ctx)
	defer t.unlock()
	j, err := t.find(ctx, run.JID)
	if err != nil {
		return err
	}
	t.attach(run, j)
	if j.Status != api.JobRunning {
		run.finish(j)
	} else if t.jobs[run.JID] == nil {
		t.touch(j)
	}
	return nil
}

func (x *indexer) live(ctx context.Context, jid string) (*summary, error) {
	x.tracker.active.Store(true)
	if x.tracker.hasOnlyPart(jid) { // The verdict on a part is not the job's.
		if err := x.fetch(ctx, jid); err != nil {
			return nil, err
		}
	}
	return x.tracker.live(ctx, jid), nil
}

func (x *indexer) fetch(ctx context.Context, jid string) (mergeErr error) {
	err := jobcache.Stream(ctx, x.cache, []string{jid}, func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			if _, mergeErr = x.tracker.restore(ctx, record, batch.Unfinished, false); mergeErr != nil {
				break
			}
		}
		return mergeErr
	})
	if err != nil && mergeErr == nil {
		return api.Unavailable.Errorf("the job cache cannot be read: %w", err)
	}
	return err
}

func (x *indexer) catchUp(ctx context.Context) error {
	x.tracker.active.Store(true)
	return x.tracker.flush(ctx)
}

func (x *indexer) changes(ctx context.Context, since uint64) (excerpt, error) {
	err := x.catchUp(ctx)
	x.tracker.mu.Lock()
	defer x.tracker.mu.Unlock()
	return x.tracker.journal.since(since), err
}

func (x *indexer) reconcile(ctx context.Context) { x.reconciler.await(ctx) }
func (x *indexer) history() api.HistoryStatus    { return x.reconciler.history() }
func (x *indexer) current() bool                 { return x.history().Current }

func (x *indexer) figures() (f Figures) {
	t := x.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		if j.Status == api.JobRunning && !j.hidden() {
			f.Running++
		}
	}
	f.Backlog = len(t.dirty) + t.inbox.Len()
	if !t.dirtySince.IsZero() {
		f.Lag = time.Since(t.dirtySince)
	}
	return f
}
