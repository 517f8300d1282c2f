package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	connections = 16
	// minCalls are made however long they take.
	minCalls = 3
)

var errWrongAnswer = errors.New("the answer is wrong")

// comparison is one case: the same work, asked of saltgate and of its peer.
type comparison struct {
	Name       string
	Ours, Peer side
	Aim        aim
	// Calls and Budget each end a phase, whichever is reached first. They default
	// to 200 calls a side and 2 seconds. Keep Calls low where a call starts a job.
	Calls  int
	Budget time.Duration
	// Serial leaves out the phase with 16 connections, and with it the CPU figure.
	Serial bool
}

// side is one way to do the work of a case.
type side struct {
	Name string
	// Call is what is timed.
	Call func(ctx context.Context) ([]byte, error)
	// Check judges an answer, off the clock.
	Check func(answer []byte) error
	// PID leads the process group whose CPU time counts for this side, if any.
	PID int
}

// compare measures a case. First both sides take turns on one connection each,
// after a call that is not counted. Then each in turn gets 16 connections.
func (b *bench) compare(ctx context.Context, c comparison) error {
	c.Calls, c.Budget = cmp.Or(c.Calls, 200), cmp.Or(c.Budget, 2*time.Second)
	r := result{name: c.Name, aim: c.Aim, ours: figures{side: c.Ours.Name}, peer: figures{side: c.Peer.Name}}
	err := b.alternate(ctx, c, &r)
	if err == nil && !c.Serial {
		err = errors.Join(b.saturate(ctx, c, c.Ours, &r.ours), b.saturate(ctx, c, c.Peer, &r.peer))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	b.results = append(b.results, r)
	return nil
}

func (b *bench) alternate(ctx context.Context, c comparison, r *result) error {
	sides := [2]*caller{{side: c.Ours}, {side: c.Peer}}
	for _, s := range sides {
		if _, err := s.call(ctx); err != nil {
			return err
		}
	}
	into := [2]*figures{&r.ours, &r.peer}
	start := time.Now()
	for round := 0; round < c.Calls && (round < minCalls || time.Since(start) < c.Budget); round++ {
		// Swapping the order gives each side the other's aftermath equally often.
		for _, i := range [2]int{round % 2, 1 - round%2} {
			took, err := sides[i].call(ctx)
			if err != nil {
				return err
			}
			into[i].latencies = append(into[i].latencies, took)
		}
	}
	return errors.Join(sides[0].check(), sides[1].check(), b.drain(ctx))
}

func (b *bench) saturate(ctx context.Context, c comparison, s side, into *figures) error {
	caller := &caller{side: s}
	var begun, done atomic.Int64
	group, groupCtx := errgroup.WithContext(ctx)
	cpuBefore, start := groupCPU(s.PID), time.Now()
	for range connections {
		group.Go(func() error {
			for begun.Add(1) <= int64(max(c.Calls, connections)) && time.Since(start) < c.Budget {
				if _, err := caller.call(groupCtx); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	into.rate = float64(done.Load()) / time.Since(start).Seconds()
	into.cpu = (groupCPU(s.PID) - cpuBefore) / time.Duration(done.Load())
	return errors.Join(caller.check(), b.drain(ctx))
}

// caller times the calls of one side, and keeps the answers to check later.
type caller struct {
	side    side
	mu      sync.Mutex
	answers [][]byte
}

func (c *caller) call(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	answer, err := c.side.Call(ctx)
	took := time.Since(start)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.side.Name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.answers) == 0 || !bytes.Equal(answer, c.answers[len(c.answers)-1]) {
		c.answers = append(c.answers, answer)
	}
	return took, nil
}

func (c *caller) check() error {
	for _, answer := range c.answers {
		if err := c.side.Check(answer); err != nil {
			return fmt.Errorf("%s: %w: %.300s", c.side.Name, err, answer)
		}
	}
	return nil
}
