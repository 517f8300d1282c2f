package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// historyInterval is how often a replica asks how far the history is.
const historyInterval = time.Second

// replica tracks jobs by asking the replica that leads. The leader alone judges jobs, so every replica tells the same of them.
// A replica that leads asks itself, so that its callers' runs go on when it stops leading.
type replica struct {
	*Service
	rpc         *cluster.RPC
	envelope    envelope
	lastHistory atomic.Pointer[api.HistoryStatus]

	// inbox has the events for the streaming runs and OnReturn. While this replica leads, they go to its tracker instead.
	inbox *inbox.Inbox
	// leaderChange is held while the leader changes, and while the state of the bus does.
	leaderChange sync.Mutex
	leader       atomic.Pointer[leader]

	// mu guards the runs. It is taken after the lock of a tracker.
	mu sync.Mutex
	// streams has the streaming runs by jid, and under "" those whose jid is not known yet.
	streams map[string]map[*replicaRun]struct{}
}

func newReplica(s *Service) (*replica, error) {
	aead, err := s.Secret.Cipher("jobs between replicas")
	r := &replica{
		Service: s, rpc: s.Cluster.RPC("jobs"), envelope: envelope{aead},
		inbox: inbox.New(s.Config, s.Log), streams: map[string]map[*replicaRun]struct{}{},
	}
	r.lastHistory.Store(&api.HistoryStatus{})
	return r, err
}

func (r *replica) listener() link.Listener { return r }
func (r *replica) busState() inbox.State   { return r.inbox.State() }

func (r *replica) Event(e link.Event) {
	if l := r.leader.Load(); l != nil {
		l.tracker.inbox.Event(e)
	} else {
		r.inbox.Event(e)
	}
}

func (r *replica) Connected()         { r.setConnected(true) }
func (r *replica) Disconnected(error) { r.setConnected(false) }

func (r *replica) setConnected(connected bool) {
	r.leaderChange.Lock()
	defer r.leaderChange.Unlock()
	r.inbox.SetConnected(connected)
	if l := r.leader.Load(); l != nil {
		l.tracker.inbox.SetConnected(connected)
	}
}

func (r *replica) setLeader(l *leader) {
	r.leaderChange.Lock()
	defer r.leaderChange.Unlock()
	r.leader.Store(l)
	if l != nil && r.inbox.State().Connected {
		l.tracker.inbox.Connected()
	}
}

func (r *replica) run(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(func() { r.rpc.Run(ctx) })
	tasks.Go(func() { r.intake(ctx) })
	for pause := historyInterval / 10; cluster.Sleep(ctx, pause); {
		if _, err := r.ask(ctx, question{Topic: askHistory}); err != nil {
			r.noteHistory(api.HistoryStatus{Error: r.history().Error})
		} else if r.history().ReconciledAt != nil {
			pause = historyInterval
		}
	}
}

// ask gives the leader's answer, and its failure as an error.
func (r *replica) ask(ctx context.Context, q question) (a answer, err error) {
	answered := false
	if l := r.leader.Load(); l != nil {
		a, answered = l.answer(ctx, q)
	}
	if !answered {
		sealed, err := r.rpc.Call(ctx, r.envelope.seal(q), q.Topic.takes())
		if err != nil {
			return a, err
		}
		if err := r.envelope.open(sealed, &a); err != nil {
			return a, err
		}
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

// noteHistory keeps the leader's status. What an earlier leader has read stays in the index, so the history stays ready.
func (r *replica) noteHistory(status api.HistoryStatus) {
	if at := cmp.Or(status.ReconciledAt, r.history().ReconciledAt); at != nil {
		status.ReconciledAt = new(at.UTC())
	}
	r.lastHistory.Store(&status)
}

func (r *replica) history() api.HistoryStatus { return *r.lastHistory.Load() }

func (r *replica) current() bool {
	ctx, cancel := context.WithTimeout(context.Background(), historyInterval)
	defer cancel()
	a, err := r.ask(ctx, question{Topic: askHistory})
	return err == nil && a.History.Current
}

func (r *replica) live(ctx context.Context, jid string) (*summary, error) {
	a, err := r.ask(ctx, question{Topic: askLive, JID: jid})
	if err != nil || a.Job == nil {
		return nil, err
	}
	job, err := unpackSummary(index.Row{JID: jid, Body: a.Job})
	return &job, err
}

func (r *replica) fetch(ctx context.Context, jid string) error {
	_, err := r.ask(ctx, question{Topic: askFetch, JID: jid})
	return err
}

func (r *replica) catchUp(ctx context.Context) error {
	_, err := r.ask(ctx, question{Topic: askCatchUp})
	return err
}

func (r *replica) changes(ctx context.Context, since uint64) (excerpt, error) {
	a, err := r.ask(ctx, question{Topic: askChanges, Since: since})
	return a.Changes, err
}

func (r *replica) reconcile(ctx context.Context) {
	_, _ = r.ask(ctx, question{Topic: askReconcile}) // The read that follows meets any error again.
}

func (r *replica) audience(ctx context.Context, jid string) Audience {
	if r.leader.Load() == nil {
		// Only a replica that is about to lead asks, or one that has just stopped, whose successor waits for it.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	a, err := r.ask(ctx, question{Topic: askAudience, JID: jid})
	if err != nil {
		return Audience{Internal: true}
	}
	return a.Audience
}

func (r *replica) figures() Figures {
	if l := r.leader.Load(); l != nil {
		return l.figures()
	}
	return Figures{}
}
