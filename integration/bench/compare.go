package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	connections = 16
	// minCalls are made however long they take.
	minCalls = 3
	// indexDelay is longer than the gateway waits before it writes a job.
	indexDelay = 300 * time.Millisecond
)

var errWrongAnswer = errors.New("the answer is wrong")

// comparison is one case: the same work, asked of saltgate and of its peers.
type comparison struct {
	Name string
	// Peer and Tornado may be left out. A failure of Tornado is noted, and does not fail the case.
	Ours, Peer, Tornado side
	Aim                 aim
	// Calls and Budget each end a phase, whichever is reached first. They default to 200 calls a side and half a
	// second.
	Calls  int
	Budget time.Duration
	// Serial leaves out the phase with 16 connections, and with it the CPU figure.
	Serial bool
	// Starts says that each call starts a job. The CPU figure then includes its write to the index.
	Starts bool
	// Leaves says that the job outlives the call. Each turn and phase then waits for the minions, off the clock.
	Leaves bool
}

// call is one exchange with a side.
type call func(ctx context.Context) ([]byte, error)

// side is one way to do the work of a case.
type side struct {
	Name string
	// Call is what is timed.
	Call call
	// Prepare stands in the place of Call where each one uses something up. It runs off the clock, and suits Serial
	// only.
	Prepare func(ctx context.Context) (call, error)
	// Check judges an answer, off the clock.
	Check func(answer []byte) error
	// PID leads the process group whose CPU time counts for this side, if any.
	PID int
}

// compareAll measures cases, and goes on after one that fails.
func (b *bench) compareAll(ctx context.Context, cases ...comparison) (err error) {
	for _, c := range cases {
		err = errors.Join(err, b.compare(ctx, c))
	}
	return err
}

// compare measures a case. First the sides take turns on one connection each,
// after a call that is not counted. Then each in turn gets 16 connections.
func (b *bench) compare(ctx context.Context, c comparison) error {
	if !b.wants(c.Name) {
		return nil
	}
	c.Calls, c.Budget = cmp.Or(c.Calls, 200), cmp.Or(c.Budget, time.Second/2)
	ours, peer, tornado := b.newCaller(c.Ours), b.newCaller(c.Peer), b.newCaller(c.Tornado)
	all := []*caller{ours, peer, tornado}
	err := b.alternate(ctx, c, slices.DeleteFunc(slices.Clone(all), (*caller).out))
	for _, s := range all {
		if !c.Serial && !s.out() {
			s.err = s.saturate(ctx, c, s == ours)
			err = errors.Join(err, b.rest(ctx, c))
		}
	}
	if err = errors.Join(err, ours.verdict(), peer.verdict()); err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	if err := tornado.verdict(); err != nil {
		b.note("%s has no figure of %.160q.", c.Name, err)
		tornado.figures = figures{}
	}
	b.results = append(b.results, result{
		name: c.Name, aim: c.Aim, ours: ours.figures, peer: peer.figures, tornado: tornado.figures,
	})
	return nil
}

func (b *bench) rest(ctx context.Context, c comparison) error {
	if !c.Leaves {
		return nil
	}
	return b.drain(ctx)
}

func (b *bench) alternate(ctx context.Context, c comparison, sides []*caller) error {
	for _, s := range sides {
		_, s.err = s.call(ctx)
	}
	start := time.Now()
	for round := 0; round < c.Calls && (round < minCalls || time.Since(start) < c.Budget); round++ {
		for _, s := range sides {
			if err := b.rest(ctx, c); err != nil {
				return err
			}
			s.takeTurn(ctx, c)
		}
		// Swapping the order gives each side the others' aftermath.
		slices.Reverse(sides)
	}
	return b.rest(ctx, c)
}
