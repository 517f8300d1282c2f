package replica

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/indexer"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// maxSentPageBytes bounds the returns that travel with an answer. More are read from the index.
const maxSentPageBytes = 256 << 10

// leader answers the replicas, its own included, from its indexer, for one term.
type leader struct {
	indexer *indexer.Indexer
	cluster *cluster.Cluster
	// term ends when another replica may take over.
	term context.Context

	mu sync.Mutex
	// holds has the function that ends each hold, by its name.
	holds map[string]func()
}

// answer gives false if the term has ended, and the question is for the next leader.
func (l *leader) answer(ctx context.Context, q question) (a answer, answered bool) {
	if takes := q.Topic.takes(); takes > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, takes)
		defer cancel()
		stopWatching := context.AfterFunc(l.term, cancel)
		defer stopWatching()
	}
	a, err := l.handle(ctx, q)
	a.History = l.indexer.History()
	coded, hasCode := errors.AsType[*api.Error](err)
	switch {
	case l.term.Err() != nil, errors.Is(err, index.ErrDeposed):
		return answer{}, false
	case errors.Is(err, sql.ErrNoRows):
		a.Absent = true
	case hasCode:
		a.Code = coded.Code
		a.Error = coded.Error()
	case err != nil:
		a.Error = err.Error()
	}
	return a, true
}

func (l *leader) handle(ctx context.Context, q question) (a answer, err error) {
	switch q.Topic {
	case askHistory: // Every answer has it.
	case askLive:
		a.Job, err = l.live(ctx, q.JID)
	case askFetch:
		err = l.indexer.Fetch(ctx, q.JID)
	case askCatchUp:
		a.Unwritten, err = l.catchUp(ctx, q)
	case askChanges:
		a.Changes, err = l.indexer.Changes(ctx, q.Since)
	case askReconcile:
		l.indexer.Reconcile(ctx)
	case askAudience:
		a.Audience = l.indexer.Audience(ctx, q.JID)
	case askClaim:
		err = l.indexer.Claim(ctx, q.JID, q.Owner)
	case askHold:
		err = l.hold(ctx, q.Hold, q.Fun)
	case askAccept:
		if q.Accepted != nil {
			a.Job, err = l.accept(ctx, q.Accepted)
		}
		l.release(ctx, q.Hold)
	case askState:
		return l.state(ctx, q.JID)
	case askEnd:
		return l.end(ctx, q.JID)
	default:
		err = fmt.Errorf("a newer replica has asked for %q", q.Topic)
	}
	return a, err
}

func (l *leader) catchUp(ctx context.Context, q question) (unwritten []index.Change, err error) {
	switch {
	case q.ForPage:
		return l.indexer.CatchUpForPage(ctx)
	case q.ForList:
		return nil, l.indexer.CatchUpForList(ctx)
	default:
		return nil, l.indexer.CatchUp(ctx)
	}
}

func (l *leader) live(ctx context.Context, jid string) (packedJob []byte, err error) {
	job, err := l.indexer.Live(ctx, jid)
	if job == nil {
		return nil, err
	}
	return job.Pack()
}

func (l *leader) accept(ctx context.Context, sent *sentAcceptance) (packedJob []byte, err error) {
	accepted, err := sent.received()
	if err != nil {
		return nil, err
	}
	bus := l.indexer.BusState()
	if !bus.Connected || time.Since(bus.Since) < sent.Age {
		bus.Epoch = 0 // Its events may have passed before this leader listened.
	}
	job, err := l.indexer.Accept(ctx, accepted, bus.Epoch, nil)
	if err != nil {
		return nil, err
	}
	return job.Pack()
}

// state gives a job as it is.
func (l *leader) state(ctx context.Context, jid string) (answer, error) {
	w, err := l.follow(ctx, jid)
	if err != nil {
		return answer{}, err
	}
	defer w.Close()
	return answerOf(w)
}

// end gives a job once it is over. If ctx ends first the answer has no job, and the replica asks again.
func (l *leader) end(ctx context.Context, jid string) (answer, error) {
	w, err := l.follow(ctx, jid)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer{}, nil
	}
	if err != nil {
		return answer{}, err
	}
	defer w.Close()
	select {
	case <-w.Changed(): // Only the end changes a waiter that does not stream.
		return answerOf(w)
	case <-ctx.Done():
		return answer{}, nil
	}
}

// follow also tries the job cache, until the backfill is complete.
func (l *leader) follow(ctx context.Context, jid string) (*tracker.Waiter, error) {
	w := tracker.NewWaiter()
	err := l.indexer.Follow(ctx, jid, w)
	if !errors.Is(err, sql.ErrNoRows) || l.indexer.Current() {
		return w, err
	}
	if err := l.indexer.Fetch(ctx, jid); err != nil {
		return nil, err
	}
	w = tracker.NewWaiter()
	return w, l.indexer.Follow(ctx, jid, w)
}

func answerOf(w *tracker.Waiter) (answer, error) {
	state, _ := w.State()
	packed, err := state.Job.Pack()
	a := answer{Job: packed, Slots: state.Roster}
	bytes := 0
	for _, ret := range state.Page {
		bytes += len(ret.Body)
	}
	if bytes <= maxSentPageBytes {
		a.Page = state.Page
	}
	return a, err
}
