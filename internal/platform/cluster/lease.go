package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// A lease does not run out in Redis, which may lose it or bring back an older one at any time. Its holder changes it
// every renewEvery, and stops work holdFor after the last change that succeeded. Another replica takes it once it
// has itself seen no change for takeAfter, or at once if it was released.
const (
	renewEvery = 500 * time.Millisecond
	holdFor    = 3 * time.Second
	takeAfter  = 4 * time.Second
	pollEvery  = 100 * time.Millisecond
	// bidTTL is how long Redis remembers the fitness of the fittest replica that is waiting for a lease.
	bidTTL = time.Second
	nobody = "-"
)

// The scripts take two keys: the lease, which reads "absent" if there is none, and the best bid for it,
// which is the fitness of the fittest replica that is waiting.
var (
	// swapScript is a compare-and-swap on the start of the lease. It gives the best bid, or -1 if nothing was changed.
	swapScript = redis.NewScript(`
local found = redis.call('GET', KEYS[1]) or 'absent'
if string.sub(found, 1, #ARGV[1]) ~= ARGV[1] then return -1 end
redis.call('SET', KEYS[1], ARGV[2])
return tonumber(redis.call('GET', KEYS[2]) or 0)`)
	// bidScript bids for a lease. It gives the lease, and whether a fitter replica has bid too.
	bidScript = redis.NewScript(`
local outbid = tonumber(redis.call('GET', KEYS[2]) or 0) > tonumber(ARGV[1])
if not outbid then redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2]) end
return {redis.call('GET', KEYS[1]) or 'absent', outbid and 'outbid' or ''}`)
)

// lease is one replica's view of a lease, which reads "TERM HOLDER RENEWALS;".
type lease struct {
	*Cluster
	name string
	keys []string
	// term is the highest that has been seen. Each new holder counts it up.
	term uint64
}

// Lead runs work whenever this replica holds the named lease, until ctx ends. work's context ends before the lease
// can pass to another, and work must then return quickly. When it has returned the lease is released.
// For one process, Lead just runs work.
func (c *Cluster) Lead(ctx context.Context, name string, work func(context.Context)) {
	if c == nil {
		work(ctx)
		return
	}
	l := &lease{Cluster: c, name: name, keys: []string{c.Key("lease:" + name), c.Key("lease:" + name + ":wish")}}
	for {
		asked, ok := l.take(ctx)
		if !ok {
			return
		}
		c.leading.Store(name, nil)
		c.log.Info("leading", "lease", name, "replica", c.id)
		why := l.hold(ctx, asked, work)
		c.leading.Delete(name)
		c.log.Info("no longer leading", "lease", name, "because", why)
		// If this fails, the others wait for takeAfter.
		_, _, _ = l.swap(context.WithoutCancel(ctx), l.heldBy(c.id), l.heldBy(nobody)+"0;")
		Sleep(ctx, 2*pollEvery)
	}
}

// Leads says whether this replica holds the named lease. One process always does.
func (c *Cluster) Leads(name string) bool {
	if c == nil {
		return true
	}
	_, held := c.leading.Load(name)
	return held
}

func (l *lease) heldBy(holder string) string { return fmt.Sprintf("%d %s ", l.term, holder) }

func (l *lease) swap(ctx context.Context, expected, next string) (done bool, rival int, err error) {
	answer, err := swapScript.Run(ctx, l.client, l.keys, expected, next).Int()
	return err == nil && answer >= 0, answer, err
}

// take waits for the lease, and tells when it asked for it.
func (l *lease) take(ctx context.Context) (asked time.Time, ok bool) {
	var last string
	var lastChanged time.Time
	for ctx.Err() == nil {
		answer, err := bidScript.Run(ctx, l.client, l.keys, l.fitness(), bidTTL.Milliseconds()).StringSlice()
		if err != nil {
			last = ""
			Sleep(ctx, pollEvery)
			continue
		}
		current, outbid := answer[0], answer[1] != ""
		if current != last {
			last, lastChanged = current, time.Now()
		}
		free := l.released(current) || time.Since(lastChanged) >= takeAfter
		if free && !outbid {
			asked = time.Now()
			if l.startTerm(ctx, current) {
				return asked, true
			}
		}
		Sleep(ctx, pollEvery)
	}
	return asked, false
}

// startTerm makes this replica the holder, unless the lease has changed since it was read.
func (l *lease) startTerm(ctx context.Context, current string) bool {
	l.term++
	done, _, _ := l.swap(context.WithoutCancel(ctx), current, l.heldBy(l.id)+"0;")
	if !done {
		l.term--
	}
	return done
}

// released says whether the last holder is known to have stopped, and notes the term.
func (l *lease) released(found string) bool {
	var term uint64
	var holder string
	_, _ = fmt.Sscan(found, &term, &holder) // An absent lease has neither.
	l.term = max(l.term, term)
	return term == l.term && (holder == nobody || holder == l.id)
}

// hold renews the lease until work is told to stop. It returns when work has, and tells why.
func (l *lease) hold(ctx context.Context, asked time.Time, work func(context.Context)) (why error) {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline := time.AfterFunc(holdFor-time.Since(asked), func() {
		stop(errors.New("the lease could not be renewed in time"))
	})
	defer deadline.Stop()
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		work(working)
	}()
	for renewals := 1; ; renewals++ {
		select {
		case <-returned:
			return context.Cause(working)
		case <-time.After(renewEvery):
		}
		if working.Err() != nil {
			continue // Work that is slow to end must not keep the next leader waiting.
		}
		asked = time.Now()
		renewed := fmt.Sprintf("%s%d;", l.heldBy(l.id), renewals)
		done, rival, err := l.swap(context.WithoutCancel(ctx), l.heldBy(l.id), renewed)
		switch {
		case err != nil:
			// Try again. The deadline stops the work if Redis stays away.
		case !done:
			stop(errors.New("the lease is no longer ours in Redis"))
		case rival > l.fitness():
			stop(errors.New("another replica is fitter"))
		default:
			deadline.Reset(holdFor - time.Since(asked))
		}
	}
}
