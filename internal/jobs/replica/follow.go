package replica

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// busLag is how long a replica's bus may take to bring a return that the leader's has brought.
const busLag = 2 * time.Second

// Launch sends a job, tells the leader of it, and attaches its waiter. Its error is that of Send, or of a hold.
func (r *Replica) Launch(ctx context.Context, l tracker.Launch) error {
	handover := question{Topic: askAccept}
	if l.PrivateFun != "" {
		handover.Hold = rand.Text()
		_, err := r.ask(ctx, question{Topic: askHold, Hold: handover.Hold, Fun: l.PrivateFun})
		if err != nil {
			return err
		}
	}
	sent := time.Now()
	accepted, err := r.streams.Send(l)
	if err != nil {
		if handover.Hold != "" {
			r.handOver(ctx, handover, nil)
		}
		return err
	}
	l.Waiter.Set(accepted.State(), false)
	// The follower tells of the job only to a leader that has not heard of it, and so has missed its events.
	f := &follower{replica: r, jid: accepted.Load.JID, waiter: l.Waiter, accepted: forSending(accepted, time.Hour)}
	f.attach(ctx)
	handover.Accepted = forSending(accepted, time.Since(sent))
	r.handOver(ctx, handover, f)
	return nil
}

// handOver tells the leader how a launch has ended, and goes on trying if ctx ends. f is nil if no job was started.
//
// The master has the job, so its caller is told so even if no leader can be. The next one finds it in the job cache.
func (r *Replica) handOver(ctx context.Context, handover question, f *follower) {
	told := make(chan struct{})
	go func() {
		defer close(told)
		a, err := r.ask(context.WithoutCancel(ctx), handover)
		if f == nil {
			return // A hold that is not released ends by itself.
		}
		var job summary.Job
		if err == nil {
			job, err = a.job(f.jid)
		}
		if err != nil {
			r.log.Warn("the leader was not told of a job", "jid", f.jid, "error", err)
			return
		}
		f.waiter.SetJob(job)
	}()
	select {
	case <-told:
	case <-ctx.Done():
	}
}

// Follow attaches a waiter to the job with this jid, or gives sql.ErrNoRows.
func (r *Replica) Follow(ctx context.Context, jid string, w *tracker.Waiter) error {
	a, err := r.ask(ctx, question{Topic: askState, JID: jid})
	if err != nil {
		return err
	}
	state, err := a.state(jid)
	if err != nil {
		return err
	}
	w.Set(state, state.Job.Status != api.JobRunning)
	f := &follower{replica: r, jid: jid, waiter: w}
	f.attach(ctx)
	return nil
}

// follower brings one waiter its job's end from the leader. It asks only once the caller waits, as many never do.
type follower struct {
	replica *Replica
	jid     string
	waiter  *tracker.Waiter
	// accepted is nil for a job that another request has sent.
	accepted *sentAcceptance

	mu sync.Mutex
	// asking says that a goroutine is asking the leader. failed says that the last one gave up, unknown to the caller.
	asking, failed bool
}

// attach makes the follower work until the waiter is closed.
func (f *follower) attach(ctx context.Context) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	f.waiter.OnClose(stop)
	f.waiter.OnWait = func() error { return f.keepAsking(ctx) }
}

// keepAsking starts to ask the leader, unless that is under way. It reports a failure once.
func (f *follower) keepAsking(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failed {
		f.failed = false
		return api.OutcomeUnknown.Errorf(
			"the master accepted job %s, which saltgate cannot follow just now; read the job later", f.jid)
	}
	if !f.asking {
		f.asking = true
		go f.follow(ctx)
	}
	return nil
}

func (f *follower) follow(ctx context.Context) {
	end, err := f.awaitEnd(ctx)
	if err == nil && f.waiter.Streams() {
		err = f.completeStream(ctx, end.Roster)
	}
	if err == nil {
		f.waiter.Set(end, true)
		return
	}
	f.mu.Lock()
	f.asking = false
	f.failed = true
	f.mu.Unlock()
	f.waiter.Wake()
}

// awaitEnd asks the leader until the job is over.
func (f *follower) awaitEnd(ctx context.Context) (tracker.State, error) {
	for {
		a, err := f.replica.ask(ctx, question{Topic: askEnd, JID: f.jid})
		if errors.Is(err, sql.ErrNoRows) && f.accepted != nil {
			// The leader that was told has died before it wrote the job.
			_, err = f.replica.ask(ctx, question{Topic: askAccept, Accepted: f.accepted})
		}
		if err != nil {
			return tracker.State{}, err
		}
		if a.Job != nil {
			return a.state(f.jid)
		}
	}
}

// completeStream waits a moment for this replica's bus to bring every return that the leader has.
// It reads the rest from the index.
func (f *follower) completeStream(ctx context.Context, roster []index.Return) error {
	var lacking []string
	for _, slot := range roster {
		if slot.Answered {
			lacking = append(lacking, slot.Minion)
		}
	}
	began := time.Now()
	for {
		lacking = f.replica.streams.Lacking(f.waiter, lacking)
		if len(lacking) == 0 {
			return nil
		}
		waited := time.Since(began)
		if waited > busLag {
			slices.Sort(lacking)
			return f.streamFromIndex(ctx, lacking)
		}
		if !cluster.Sleep(ctx, min(waited, busLag/100)) {
			return ctx.Err()
		}
	}
}

func (f *follower) streamFromIndex(ctx context.Context, minions []string) error {
	r := f.replica
	if err := r.CatchUp(ctx); err != nil {
		return err
	}
	row, err := r.index.Job(ctx, f.jid)
	if err != nil {
		return err
	}
	job, err := summary.Unpack(row)
	if err != nil {
		return err
	}
	for _, minion := range minions {
		stored, err := r.index.Return(ctx, row.Seq, minion)
		if err != nil {
			return err
		}
		ret, err := r.options.Tracker.Bodies.Unpack(stored)
		if err != nil {
			return err
		}
		if ret.Lost {
			return errors.New("the index has not kept the return")
		}
		r.streams.Offer(tracker.Delivery{Load: job.Load, Return: ret})
	}
	return nil
}
