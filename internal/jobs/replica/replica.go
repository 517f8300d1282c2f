// Package replica tracks jobs among several processes. Only the leader has a tracker, and the others ask it through
// Redis, so every replica tells the same of a job. Each replica sends its callers' jobs itself, and streams their
// returns from its own bus.
//
// replica.go has the questions, leader.go the answers, and follow.go keeps a caller's waiter up to date.
package replica

import (
	"cmp"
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
	"github.com/saltgate/saltgate/internal/jobs/indexer"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// historyInterval is how often a replica asks how far the history is.
const historyInterval = time.Second

// Replica does what an indexer does, by asking the replica that leads. One that leads asks itself,
// so that its callers' waiters go on when it stops leading. It is safe for concurrent use.
type Replica struct {
	cluster *cluster.Cluster
	// options are those of the indexer that this replica opens when it leads.
	options  indexer.Options
	index    *index.Index
	streams  *tracker.Streams
	log      *slog.Logger
	rpc      *cluster.RPC
	envelope envelope

	lastHistory atomic.Pointer[api.HistoryStatus]
	// inbox has the events while this replica does not lead.
	inbox *inbox.Inbox
	// leaderChange is held while the leader changes, and while the state of the bus does.
	leaderChange sync.Mutex
	// leader is nil unless this replica leads.
	leader atomic.Pointer[leader]
}

// New makes a replica, which must hear every event of the master's bus, and needs Run and Lead.
// The secret seals what replicas tell each other.
func New(c *cluster.Cluster, secret store.Secret, o indexer.Options) (*Replica, error) {
	aead, err := secret.Cipher("jobs between replicas")
	if err != nil {
		return nil, err
	}
	r := &Replica{
		cluster:  c,
		options:  o,
		index:    o.Tracker.Index,
		streams:  o.Tracker.Streams,
		log:      o.Tracker.Log,
		rpc:      c.RPC("jobs"),
		envelope: envelope{aead},
		inbox:    inbox.New(o.Tracker.Config, o.Tracker.Log),
	}
	r.lastHistory.Store(&api.HistoryStatus{})
	return r, nil
}

// Run does this replica's own work until ctx ends.
func (r *Replica) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { r.rpc.Run(ctx) })
	tasks.Go(func() { r.inbox.Run(ctx, receiver{r}) })
	r.pollHistory(ctx)
	tasks.Wait()
}

// pollHistory asks more often until the first backfill is over, as readiness waits for that.
func (r *Replica) pollHistory(ctx context.Context) {
	pause := historyInterval / 10
	for cluster.Sleep(ctx, pause) {
		_, err := r.ask(ctx, question{Topic: askHistory})
		if err != nil {
			r.noteHistory(api.HistoryStatus{Error: r.History().Error})
		} else if r.History().ReconciledAt != nil {
			pause = historyInterval
		}
	}
}

// ask gives the leader's answer, and its failure as an error.
func (r *Replica) ask(ctx context.Context, q question) (answer, error) {
	a, err := r.exchange(ctx, q)
	if err != nil {
		return a, err
	}
	r.noteHistory(a.History)
	switch {
	case ctx.Err() != nil:
		return a, ctx.Err()
	case a.Absent:
		return a, sql.ErrNoRows
	case a.Code != "":
		return a, a.Code.Errorf("%s", a.Error)
	case a.Error != "":
		return a, errors.New("the leader: " + a.Error)
	}
	return a, nil
}

func (r *Replica) exchange(ctx context.Context, q question) (a answer, err error) {
	if l := r.leader.Load(); l != nil {
		if a, answered := l.answer(ctx, q); answered {
			return a, nil
		}
	}
	sealed, err := r.rpc.Call(ctx, r.envelope.seal(q), q.Topic.takes())
	if err != nil {
		return a, err
	}
	err = r.envelope.open(sealed, &a)
	return a, err
}

// noteHistory keeps the leader's status. What an earlier leader has read stays in the index, so the history stays ready.
func (r *Replica) noteHistory(status api.HistoryStatus) {
	if at := cmp.Or(status.ReconciledAt, r.History().ReconciledAt); at != nil {
		status.ReconciledAt = new(at.UTC())
	}
	r.lastHistory.Store(&status)
}

// History says how far the index agrees with the job cache. It may be a second old.
func (r *Replica) History() api.HistoryStatus { return *r.lastHistory.Load() }

// Current asks the leader whether the backfill is complete, and no gap is open.
func (r *Replica) Current() bool {
	ctx, cancel := context.WithTimeout(context.Background(), historyInterval)
	defer cancel()
	a, err := r.ask(ctx, question{Topic: askHistory})
	return err == nil && a.History.Current
}

// Live is the leader's tracker.Tracker.Live.
func (r *Replica) Live(ctx context.Context, jid string) (*summary.Job, error) {
	a, err := r.ask(ctx, question{Topic: askLive, JID: jid})
	if err != nil || a.Job == nil {
		return nil, err
	}
	job, err := a.job(jid)
	return &job, err
}

// Fetch is the leader's tracker.Tracker.Fetch.
func (r *Replica) Fetch(ctx context.Context, jid string) error {
	_, err := r.ask(ctx, question{Topic: askFetch, JID: jid})
	return err
}

// Claim is the leader's tracker.Tracker.Claim.
func (r *Replica) Claim(ctx context.Context, jid, owner string) error {
	_, err := r.ask(ctx, question{Topic: askClaim, JID: jid, Owner: owner})
	return err
}

// CatchUp is the leader's tracker.Tracker.CatchUp.
func (r *Replica) CatchUp(ctx context.Context) error {
	_, err := r.ask(ctx, question{Topic: askCatchUp})
	return err
}

// CatchUpForList is the leader's tracker.Tracker.CatchUpForList.
func (r *Replica) CatchUpForList(ctx context.Context) error {
	_, err := r.ask(ctx, question{Topic: askCatchUp, ForList: true})
	return err
}

// CatchUpForPage is the leader's tracker.Tracker.CatchUpForPage.
func (r *Replica) CatchUpForPage(ctx context.Context) ([]index.Change, error) {
	a, err := r.ask(ctx, question{Topic: askCatchUp, ForList: true, ForPage: true})
	return a.Unwritten, err
}

// Changes is the leader's tracker.Tracker.Changes.
func (r *Replica) Changes(ctx context.Context, since uint64) (tracker.Excerpt, error) {
	a, err := r.ask(ctx, question{Topic: askChanges, Since: since})
	return a.Changes, err
}

// Reconcile is the leader's reconcile.Reconciler.Reconcile.
func (r *Replica) Reconcile(ctx context.Context) {
	_, _ = r.ask(ctx, question{Topic: askReconcile}) // The read that follows meets any error again.
}

// Audience is the leader's tracker.Tracker.Audience.
func (r *Replica) Audience(ctx context.Context, jid string) summary.Audience {
	if r.leader.Load() == nil {
		// A stream waits for this, and so does the successor of a replica that has just stopped leading.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	a, err := r.ask(ctx, question{Topic: askAudience, JID: jid})
	if err != nil {
		return summary.Audience{Internal: true}
	}
	return a.Audience
}

// Figures are zero unless this replica leads.
func (r *Replica) Figures() tracker.Figures {
	if l := r.leader.Load(); l != nil {
		return l.indexer.Figures()
	}
	return tracker.Figures{}
}
