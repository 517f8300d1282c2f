package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

const (
	mixedTime    = 30 * time.Second
	mixedStreams = 500
	mixedHistory = 2_000
	// fleetJobEvery is how often a job on every minion starts, unless the last is still running.
	fleetJobEvery = 5 * time.Second
	// mixedAim is how many times slower ten times the minions may make the p99.
	mixedAim = 5
)

// measureMixedLoad times GET /jobs under the same load on a fleet, and on ten times that.
func (b *bench) measureMixedLoad(ctx context.Context) error {
	b.row("Minions", "Calls of `GET /jobs`", "Median", "p99", "Slowest",
		"Jobs on all", "Events streamed", "Own CPU", "Aim")
	var smallP99 time.Duration
	for _, minions := range []int{1_000, 10_000} {
		if !b.wants(fmt.Sprint(minions, " minions under load")) {
			continue
		}
		got, err := b.mixedLoadOn(ctx, minions)
		if err != nil {
			return fmt.Errorf("%d minions: %w", minions, err)
		}
		p99, aim := got.list.quantile(0.99), ""
		if smallP99 == 0 {
			smallP99 = p99
		} else {
			aim = verdict(fmt.Sprintf("p99 within %d×", mixedAim), p99 <= mixedAim*smallP99)
		}
		b.row(fmt.Sprint(minions), fmt.Sprint(len(got.list.latencies)), duration(got.list.median()), duration(p99),
			duration(got.list.quantile(1)), fmt.Sprint(got.jobs.Load()),
			megabytes(float64(got.streamed.Load())), duration(got.cpu), aim)
	}
	return nil
}

// mixedLoad is the work on one gateway, with what was measured of it.
type mixedLoad struct {
	*bench
	list           figures
	cpu            time.Duration
	jobs, streamed atomic.Int64
}

func (b *bench) mixedLoadOn(ctx context.Context, minions int) (*mixedLoad, error) {
	fill := func(m *lab.Master) error { return fillJobCache(m, mixedHistory) }
	sim, err := b.startSimulated(ctx, lab.Options{Minions: minions, Prepare: fill})
	if err != nil {
		return nil, err
	}
	defer sim.Close()
	if err := sim.awaitCurrent(ctx); err != nil {
		return nil, err
	}
	l := &mixedLoad{bench: sim}
	first, err := l.pingAll(ctx)
	if err != nil {
		return nil, err
	}
	before := groupCPU(sim.Gateway.PID())
	lists, err := sim.sampleDuring(ctx, func(ctx context.Context) error { return l.run(ctx, first) },
		sim.V1.get("/jobs", contains(`"jid"`)))
	l.list = lists[0]
	l.cpu = groupCPU(sim.Gateway.PID()) - before
	return l, err
}

// run keeps up the load for mixedTime. The readers look at the given job.
func (l *mixedLoad) run(ctx context.Context, jid string) error {
	timed, cancel := context.WithTimeout(ctx, mixedTime)
	defer cancel()
	tasks, running := errgroup.WithContext(timed)
	repeat := func(every time.Duration, step func() error) {
		tasks.Go(func() error {
			for tick := time.Tick(every); running.Err() == nil; {
				if err := step(); err != nil && running.Err() == nil {
					return err
				}
				select {
				case <-tick:
				case <-running.Done():
				}
			}
			return nil
		})
	}
	read := func(every time.Duration, path string) {
		repeat(every, func() error {
			_, err := l.V1.discard(running, http.MethodGet, path, "")
			return err
		})
	}
	for range mixedStreams {
		repeat(time.Second, func() error { return l.listen(running) }) // One that is dropped comes back.
	}
	job := "/jobs/" + jid
	for _, path := range []string{"/minions", "/stats/minions", "/stats/jobs", job + "/returns", job + "/groups"} {
		read(100*time.Millisecond, path)
	}
	read(time.Second, "/jobs/export?format=ndjson")
	repeat(fleetJobEvery, func() error {
		_, err := l.pingAll(running)
		if err == nil {
			l.jobs.Add(1)
		}
		return err
	})
	return tasks.Wait()
}

// pingAll runs a job on every minion, and waits until it has succeeded.
func (l *mixedLoad) pingAll(ctx context.Context) (jid string, _ error) {
	var job api.Job
	const request = `{"tgt": "*", "fun": "test.ping", "timeout": 600, "wait": true}`
	err := l.V1.decode(ctx, http.MethodPost, "/jobs", request, &job)
	if err == nil && job.Counts.Succeeded != len(l.Minions) {
		err = fmt.Errorf("a job on every minion ended with %+v", job.Counts)
	}
	return job.JID, err
}

// listen reads every typed event until the stream ends.
func (l *mixedLoad) listen(ctx context.Context) error {
	bytes, err := l.V1.discard(ctx, http.MethodGet, "/events", "")
	l.streamed.Add(bytes)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
