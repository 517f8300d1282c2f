package replica

import (
	"context"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/indexer"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// Lead keeps the index for all replicas until ctx ends.
func (r *Replica) Lead(ctx context.Context) {
	// A leader can be shut out of the index and keep its lease, as when the database is replaced by a standby.
	for ctx.Err() == nil {
		r.leadOneTerm(ctx)
		cluster.Sleep(ctx, time.Second)
	}
}

// leadOneTerm keeps the index until ctx ends or another replica has taken it over.
func (r *Replica) leadOneTerm(ctx context.Context) {
	x := r.takeOver(ctx)
	if x == nil {
		return
	}
	var indexing, answering sync.WaitGroup
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	indexing.Go(func() { x.Run(working) })

	term, endTerm := context.WithCancel(ctx)
	l := &leader{indexer: x, cluster: r.cluster, term: term, holds: map[string]func(){}}
	l.inheritHolds(term)
	r.setLeader(l)
	answering.Go(func() { r.answerAll(term, l.answer) })
	select {
	case <-x.Deposed():
	case <-term.Done():
	}

	endTerm()
	r.setLeader(nil)
	// The last write follows the last answer, so that it has every job that a replica was told of.
	answering.Wait()
	stopWorking()
	indexing.Wait()
}

// takeOver gives nil if ctx ends first. While the database is away, it tells that to those who ask.
func (r *Replica) takeOver(ctx context.Context) *indexer.Indexer {
	for ctx.Err() == nil {
		x, err := indexer.Open(ctx, r.options)
		if err == nil {
			return x
		}
		r.log.Error("the job index cannot be taken over", "error", err)
		pause, cancel := context.WithTimeout(ctx, time.Second)
		r.answerAll(pause, func(context.Context, question) (answer, bool) {
			return answer{Code: api.Unavailable, Error: "the job index is not available; try again shortly"}, true
		})
		cancel()
	}
	return nil
}

// answerAll answers the other replicas until ctx ends. A question to which reply gives false is asked again.
func (r *Replica) answerAll(ctx context.Context, reply func(context.Context, question) (answer, bool)) {
	r.rpc.Serve(ctx, func(sealed []byte) []byte {
		var q question
		if err := r.envelope.open(sealed, &q); err != nil {
			r.log.Error("a replica's question cannot be read", "error", err)
			return nil
		}
		a, answered := reply(ctx, q)
		if !answered {
			return nil
		}
		return r.envelope.seal(a)
	})
}
