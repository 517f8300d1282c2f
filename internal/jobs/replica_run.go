package jobs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
)

// busLag is how long a replica's bus may take to bring a return that the leader's has brought.
const busLag = 2 * time.Second

// replicaRun is a run on a replica. Its returns stream from this replica's bus, and its end comes from the leader.
// The replica's lock guards it.
type replicaRun struct {
	*Run
	// accepted is nil for a job that another request has sent.
	accepted *sentAcceptance
	// streamed holds the minions whose return the run has been given.
	streamed map[string]bool
	// stop ends the goroutine that is asking the leader, if there is one. failure is how the last one ended.
	stop    context.CancelFunc
	failure error
}

func (r *replica) attach(ctx context.Context, run *Run) *replicaRun {
	p := &replicaRun{Run: run, streamed: map[string]bool{}}
	ctx = context.WithoutCancel(ctx)
	run.mu = &r.mu
	run.askLeader = func() (err error) {
		err, p.failure = p.failure, nil
		if err == nil && p.stop == nil {
			asking, stop := context.WithCancel(ctx)
			p.stop = stop
			go r.askLeader(asking, p)
		}
		return err
	}
	run.leave = func() {
		r.unlist(p, p.JID)
		if p.stop != nil {
			p.stop()
		}
	}
	return p
}

func (r *replica) list(p *replicaRun, jid string) {
	if p.stream {
		if r.streams[jid] == nil {
			r.streams[jid] = map[*replicaRun]struct{}{}
		}
		r.streams[jid][p] = struct{}{}
	}
}

func (r *replica) unlist(p *replicaRun, jid string) {
	delete(r.streams[jid], p)
	if len(r.streams[jid]) == 0 {
		delete(r.streams, jid)
	}
}

func (r *replica) launch(ctx context.Context, l launch) error {
	handover := question{Topic: askAccept}
	if l.ownFun != "" {
		handover.Hold = rand.Text()
		if _, err := r.ask(ctx, question{Topic: askHold, Hold: handover.Hold, Fun: l.ownFun}); err != nil {
			return err
		}
	}
	p, sent := r.attach(ctx, l.run), time.Now()
	p.locked(func() { r.list(p, "") })
	accepted, err := l.dispatch()
	p.locked(func() {
		r.unlist(p, "")
		if err == nil {
			r.name(p, accepted)
		}
	})
	if err == nil {
		handover.Accepted = new(*p.accepted)
		handover.Accepted.Age = time.Since(sent)
	} else if handover.Hold == "" {
		return err
	}
	// The master has the job, so its caller is told so even if no leader can be. One learns of it from the job cache.
	told := make(chan struct{})
	go func() {
		defer close(told)
		r.handOver(context.WithoutCancel(ctx), p, handover)
	}()
	select {
	case <-told:
	case <-ctx.Done():
	}
	return err
}

func (r *replica) handOver(ctx context.Context, p *replicaRun, handover question) {
	a, err := r.ask(ctx, handover)
	if err == nil && handover.Accepted != nil {
		err = p.mirror(a)
	}
	if err != nil {
		r.Log.Warn("the leader was not told of a job", "jid", p.JID, "error", err)
	}
}

// name gives a run its job as the acceptance tells it, and the returns that have overtaken that.
func (r *replica) name(p *replicaRun, a acceptance) {
	p.job = emptyJob()
	p.job.Own, p.accepted = a.own, a.forSending()
	p.accepted.Age = time.Hour // It is sent again only to a leader that has not heard of the job.
	p.job.learn(a.load, api.ReturnPending)
	p.job.judge()
	p.named(a)
	early := p.queue
	p.queue = nil
	for _, d := range early {
		p.offer(d)
	}
	r.list(p, p.JID)
}

// offer streams a minion's first return.
func (p *replicaRun) offer(d delivery) {
	if !p.streamed[d.ret.Minion] {
		p.streamed[d.ret.Minion] = true
		p.push(d)
	}
}

// intake hands on the returns that the bus brings while this replica does not lead.
func (r *replica) intake(ctx context.Context) {
	for r.inbox.Await(ctx) {
		r.mu.Lock()
		// What is dropped is read from the index when its job ends.
		events, _ := r.inbox.Take(func(jid string) bool { return len(r.streams[jid]) > 0 })
		for e := range events {
			record, _ := normalize.FromEvent(e.Tag, e.Data)
			for _, ret := range record.Returns {
				r.deliver(delivery{load: record.Load, ret: ret, event: &e})
				if r.OnReturn != nil {
					r.OnReturn(record.Load, ret)
				}
			}
		}
		r.mu.Unlock()
	}
}

// forward hands on a return that this replica's own tracker has heard.
func (r *replica) forward(d delivery) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deliver(d)
}

func (r *replica) deliver(d delivery) {
	for p := range r.streams[""] {
		p.pushEarly(d)
	}
	for p := range r.streams[d.load.JID] {
		p.offer(d)
	}
}

func (r *replica) follow(ctx context.Context, run *Run) error {
	a, err := r.ask(ctx, question{Topic: askState, JID: run.JID})
	if err != nil {
		return err
	}
	p := r.attach(ctx, run)
	if err = p.mirror(a); err == nil && p.job.Status != api.JobRunning {
		p.conclude(a)
	}
	return err
}

// mirror takes the job as the leader has it. An answer without slots leaves the run those that it has.
func (p *replicaRun) mirror(a answer) error {
	told, err := unpackSummary(index.Row{JID: p.JID, Body: a.Job})
	if err != nil {
		return err
	}
	p.locked(func() {
		if p.job == nil {
			p.job = emptyJob()
		}
		p.job.summary = told
		for _, ret := range a.Slots {
			p.job.slots[ret.Minion] = &slot{Return: ret}
		}
	})
	return nil
}

func (p *replicaRun) conclude(a answer) {
	p.locked(func() { p.end, p.page = new(p.job.summary), a.Page })
	p.wake.Raise()
}

// askLeader asks the leader until the job is over.
func (r *replica) askLeader(ctx context.Context, p *replicaRun) {
	a, err := r.awaitEnd(ctx, p)
	if err == nil {
		err = p.mirror(a)
	}
	if err == nil && p.stream {
		err = r.completeStream(ctx, p, a.Slots)
	}
	if err == nil {
		p.conclude(a)
		return
	}
	p.locked(func() {
		p.stop()
		p.stop, p.failure = nil, api.OutcomeUnknown.Errorf("the master accepted job %s, which saltgate cannot follow just now; read the job later", p.JID)
	})
	p.wake.Raise()
}

func (r *replica) awaitEnd(ctx context.Context, p *replicaRun) (a answer, err error) {
	for err == nil && a.Job == nil {
		a, err = r.ask(ctx, question{Topic: askEnd, JID: p.JID})
		if errors.Is(err, sql.ErrNoRows) && p.accepted != nil {
			// The leader that was told has died before it wrote the job.
			_, err = r.ask(ctx, question{Topic: askAccept, Accepted: p.accepted})
		}
	}
	return a, err
}

// completeStream waits a moment for this replica's bus to bring every return that the leader has, and reads the rest from the index.
func (r *replica) completeStream(ctx context.Context, p *replicaRun, slots []index.Return) error {
	lacking := map[string]bool{}
	for _, ret := range slots {
		lacking[ret.Minion] = ret.Answered
	}
	for began := time.Now(); ; time.Sleep(min(time.Since(began), busLag/100)) {
		p.locked(func() {
			maps.DeleteFunc(lacking, func(minion string, answered bool) bool { return !answered || p.streamed[minion] })
		})
		if len(lacking) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Since(began) > busLag {
			return r.streamFromIndex(ctx, p, slices.Sorted(maps.Keys(lacking)))
		}
	}
}

func (r *replica) streamFromIndex(ctx context.Context, p *replicaRun, minions []string) error {
	job, err := r.inIndex(ctx, found{summary: summary{Load: normalize.Load{JID: p.JID}}})
	if err != nil {
		return err
	}
	for _, minion := range minions {
		stored, err := r.index.Return(ctx, job.seq, minion)
		if err != nil {
			return err
		}
		ret := r.unpackReturn(p.JID, stored)
		if ret.Lost {
			return errors.New("the index has not kept the return")
		}
		p.locked(func() { p.offer(delivery{load: job.Load, ret: ret}) })
	}
	return nil
}
