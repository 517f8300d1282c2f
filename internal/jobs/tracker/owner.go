package tracker

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

var errStopped = api.Unavailable.Errorf("saltgate has stopped following jobs; try again shortly")

// own is the owner's loop.
func (t *Tracker) own() {
	defer close(t.stopped)
	for {
		t.startLoad()
		t.startSurveys()
		t.startWrite()
		events := t.events
		if t.writer.behind() || t.loader.behind() {
			events = nil // They wait in the inbox, which is bounded.
		}
		select {
		case run := <-events:
			run()
		case run := <-t.requests:
			run()
		case <-t.writer.timer:
			t.writer.timer = nil
		case <-t.loader.retry:
			t.loader.retry = nil
		case <-t.working.Done():
			return
		}
	}
}

// The rest of this file is for goroutines other than the owner.

// do runs fn on the owner, and returns when it has. After an error, fn has not run and never will.
func (t *Tracker) do(ctx context.Context, fn func()) error {
	done := make(chan struct{})
	request := func() {
		fn()
		close(done)
	}
	select {
	case t.requests <- request:
		<-done
		return nil
	case <-t.stopped:
		return errStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// doUnlessStopped is do for a change that matters only while the owner runs, such as the result of a task.
func (t *Tracker) doUnlessStopped(fn func()) { _ = t.do(context.Background(), fn) }

// await gives what the owner sends on a channel. The channel must have room for it, as the caller may give up.
func await[T any](ctx context.Context, t *Tracker, results <-chan T) (result T, err error) {
	select {
	case result = <-results:
		return result, nil
	case <-t.stopped:
		return result, errStopped
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// sync returns once the owner has taken every event that was heard before the call.
func (t *Tracker) sync(ctx context.Context) error {
	_, err := await(ctx, t, t.inbox.CaughtUp())
	return err
}

// withJob runs fn on the owner, and gives its result. fn gets the job from memory or the index, or nil if there is none.
// If ctx ends while the job is being loaded, fn still runs.
func withJob[T any](ctx context.Context, t *Tracker, jid string, fn func(*job) (T, error)) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	outcomes := make(chan outcome, 1)
	work := step{
		jid: jid,
		run: func(j *job) {
			result, err := fn(j)
			outcomes <- outcome{result, err}
		},
		fail: func(err error) { outcomes <- outcome{err: err} },
	}
	var got outcome
	err := t.do(ctx, func() { t.runOrPark(work) })
	if err == nil {
		got, err = await(ctx, t, outcomes)
	}
	if err != nil {
		return got.result, err
	}
	return got.result, got.err
}

// receiver passes what the inbox hands on to the owner.
type receiver struct{ t *Tracker }

// Receive reads the event here, so that the owner is spared that work.
func (r receiver) Receive(e link.Event, storage inbox.Storage) {
	if jid, minion, ok := normalize.StartOf(e.Tag, e.Data); ok {
		r.pass(func() { r.t.noteStart(jid, minion) })
		return
	}
	record, ok := normalize.FromEvent(e.Tag, e.Data)
	if !ok {
		return
	}
	if storage == inbox.Unstored {
		r.pass(func() { r.t.applyUnstored(record, e) })
		return
	}
	record.Load.NoCache = storage == inbox.NotKept
	r.pass(func() { r.t.apply(record, e) })
}

func (r receiver) Tick(at time.Time) { r.pass(func() { r.t.tick(at) }) }

func (r receiver) Overflowed() { r.pass(r.t.o.Observer.JobsMissed) }

func (r receiver) Knows(jid string) (known bool) {
	r.t.doUnlessStopped(func() { known = r.t.jobs[jid] != nil })
	return known
}

// pass returns as soon as the owner has taken fn, which it runs before anything that it takes later.
func (r receiver) pass(fn func()) {
	select {
	case r.t.events <- fn:
	case <-r.t.stopped:
	}
}
