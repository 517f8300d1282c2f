package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// caller times the calls of one side, and keeps the answers to check later.
type caller struct {
	side     side
	patience time.Duration
	figures  figures
	// err ends the side's part in a case.
	err error

	mu      sync.Mutex
	answers [][]byte
}

func (b *bench) newCaller(s side) *caller {
	return &caller{side: s, patience: b.patience, figures: figures{side: s.Name}}
}

func (c *caller) out() bool { return c.err != nil || c.side.Check == nil }

func (c *caller) verdict() error {
	if c.err != nil {
		return c.err
	}
	return c.check()
}

// takeTurn makes one call. A quick read makes a few, as its slow peer leaves time for few turns.
func (c *caller) takeTurn(ctx context.Context, in comparison) {
	const mostCalls, longestTurn = 10, 20 * time.Millisecond
	reads := in.Serial && !in.Starts && !in.Leaves && c.side.Prepare == nil
	start := time.Now()
	wantsMore := func(calls int) bool {
		return calls == 0 || reads && calls < mostCalls && time.Since(start) < longestTurn
	}
	for calls := 0; c.err == nil && wantsMore(calls); calls++ {
		var took time.Duration
		took, c.err = c.call(ctx)
		c.figures.latencies = append(c.figures.latencies, took)
	}
}

func (c *caller) saturate(ctx context.Context, in comparison, indexes bool) error {
	var begun, done atomic.Int64
	calls, ctx := errgroup.WithContext(ctx)
	cpuBefore, start := groupCPU(c.side.PID), time.Now()
	for range connections {
		calls.Go(func() error {
			inPhase := func(n int64) bool {
				return n <= connections || n <= int64(in.Calls) && time.Since(start) < in.Budget
			}
			for n := begun.Add(1); inPhase(n); n = begun.Add(1) {
				if _, err := c.call(ctx); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	c.figures.rate = float64(done.Load()) / time.Since(start).Seconds()
	if in.Starts && indexes {
		time.Sleep(indexDelay)
	}
	c.figures.cpu = (groupCPU(c.side.PID) - cpuBefore) / time.Duration(done.Load())
	return nil
}

func (c *caller) call(ctx context.Context) (took time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.patience, 10*time.Minute))
	defer cancel()
	timed := c.side.Call
	if c.side.Prepare != nil {
		timed, err = c.side.Prepare(ctx)
		if err != nil {
			return 0, fmt.Errorf("%s: preparing: %w", c.side.Name, err)
		}
	}
	start := time.Now()
	answer, err := timed(ctx)
	took = time.Since(start)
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
