package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
)

// maxSentPageBytes bounds the returns that travel with an answer. More are read from the index.
const maxSentPageBytes = 256 << 10

// leader is an indexer that answers the replicas, its own included, for one term.
type leader struct {
	*indexer
	// term ends when another replica may take over.
	term context.Context //nolint:containedctx // Questions come with contexts of their own.
	// holds has the function that ends each hold.
	holds sync.Map
}

// lead keeps the index until ctx ends or another replica has taken it over.
func (r *replica) lead(ctx context.Context) {
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	l := r.takeOver(ctx)
	if l == nil {
		return
	}
	var answering sync.WaitGroup
	answering.Go(func() { r.answerAll(ctx, l.answer) })
	answering.Go(func() {
		select {
		case <-l.tracker.deposed:
			resign()
		case <-ctx.Done():
		}
		r.setLeader(nil)
	})
	// The last write follows the last answer, so that it has every job that a replica was told of.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() { answering.Wait(); stop() }()
	l.run(working)
}

// takeOver gives nil if ctx ends first. While the database is away, it tells that to those who ask.
func (r *replica) takeOver(ctx context.Context) *leader {
	for ctx.Err() == nil {
		x, err := openIndexer(ctx, r.Service)
		if err == nil {
			l := &leader{indexer: x, term: ctx}
			l.tracker.forward = r.forward
			l.inheritHolds(ctx)
			r.setLeader(l)
			return l
		}
		r.Log.Error("the job index cannot be taken over", "error", err)
		pause, cancel := context.WithTimeout(ctx, time.Second)
		r.answerAll(pause, func(context.Context, question) (answer, bool) {
			return answer{Code: api.Unavailable, Error: "the job index is not available; try again shortly"}, true
		})
		cancel()
	}
	return nil
}

func (r *replica) answerAll(ctx context.Context, reply func(context.Context, question) (answer, bool)) {
	r.rpc.Serve(ctx, func(sealed []byte) []byte {
		var q question
		if err := r.envelope.open(sealed, &q); err != nil {
			r.Log.Error("a replica's question cannot be read", "error", err)
			return nil
		}
		if a, ok := reply(ctx, q); ok {
			return r.envelope.seal(a)
		}
		return nil
	})
}

// answer gives false if the term has ended, and the question is for the next leader.
func (l *leader) answer(ctx context.Context, q question) (a answer, ok bool) {
	if takes := q.Topic.takes(); takes > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, takes)
		defer cancel()
		defer context.AfterFunc(l.term, cancel)()
	}
	a, err := l.attend(ctx, q)
	a.History = l.history()
	switch known, isKnown := errors.AsType[*api.Error](err); {
	case l.term.Err() != nil, errors.Is(err, index.ErrDeposed):
		return answer{}, false
	case errors.Is(err, sql.ErrNoRows):
		a.Absent = true
	case isKnown:
		a.Code, a.Error = known.Code, known.Error()
	case err != nil:
		a.Error = err.Error()
	}
	return a, true
}

func (l *leader) attend(ctx context.Context, q question) (a answer, err error) {
	switch q.Topic {
	case askHistory:
	case askLive:
		var job *summary
		job, err = l.live(ctx, q.JID)
		if job != nil {
			a.Job, err = job.pack()
		}
	case askFetch:
		err = l.fetch(ctx, q.JID)
	case askCatchUp:
		err = l.catchUp(ctx)
	case askChanges:
		a.Changes, err = l.changes(ctx, q.Since)
	case askReconcile:
		l.reconcile(ctx)
	case askAudience:
		a.Audience = l.audience(ctx, q.JID)
	case askHold:
		err = l.hold(ctx, q.Hold, q.Fun)
	case askAccept:
		defer l.release(ctx, q.Hold)
		if q.Accepted != nil {
			a.Job, err = l.accept(ctx, q.Accepted)
		}
	case askState, askEnd:
		return l.state(ctx, q.JID, q.Topic == askEnd)
	default:
		err = fmt.Errorf("a newer replica has asked for %q", q.Topic)
	}
	return a, err
}

func (l *leader) accept(ctx context.Context, sent *sentAcceptance) (packedJob []byte, err error) {
	accepted, err := sent.received()
	if err != nil {
		return nil, err
	}
	bus := l.busState()
	if !bus.Connected || time.Since(bus.Since) < sent.Age {
		bus.Epoch = 0 // Its events may have passed before this leader listened.
	}
	l.tracker.lock(ctx)
	defer l.tracker.unlock()
	j, err := l.tracker.accept(ctx, accepted, bus.Epoch)
	if err != nil {
		return nil, err
	}
	l.tracker.touch(j)
	return j.pack()
}

func (l *leader) state(ctx context.Context, jid string, atEnd bool) (a answer, err error) {
	run := l.newRun(false)
	run.JID = jid
	if err = l.follow(ctx, run); errors.Is(err, sql.ErrNoRows) && !l.current() {
		err = cmp.Or(l.fetch(ctx, jid), l.follow(ctx, run))
	}
	if run.job == nil {
		return a, err
	}
	defer run.Close()
	if atEnd && run.await(ctx, func() bool { return run.end != nil }) != nil {
		return answer{}, nil // The replica asks again.
	}
	run.locked(func() {
		a.Job, err = cmp.Or(run.end, &run.job.summary).pack()
		for _, s := range run.job.slots {
			ret := s.Return
			ret.Body = nil
			a.Slots = append(a.Slots, ret)
		}
		if bodyBytes(run.page) <= maxSentPageBytes {
			a.Page = run.page
		}
	})
	return a, err
}

func bodyBytes(returns []index.Return) (n int) {
	for _, ret := range returns {
		n += len(ret.Body)
	}
	return n
}
