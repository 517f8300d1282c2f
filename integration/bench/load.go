package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

var _ = register(suite{Name: "Heavy load, on the simulator", NoLab: true, Rank: 1, Run: benchHeavyLoad})

func benchHeavyLoad(ctx context.Context, b *bench) error {
	// Each table is measured even if another fails.
	expiry := b.section("Expiry of large jobs", func() error { return b.measureExpiry(ctx) })
	readers := b.section("Readers of one 50 MB return", func() error { return b.measureLargeReturns(ctx) })
	mixed := b.section("Mixed load", func() error { return b.measureMixedLoad(ctx) })
	return errors.Join(expiry, readers, mixed)
}

// startSimulated gives a gateway in front of the simulator. It must be closed.
func (b *bench) startSimulated(ctx context.Context, opts lab.Options) (*bench, error) {
	opts.Simulator = true
	l, err := lab.New(ctx, opts)
	if err != nil {
		return nil, err
	}
	sim := &bench{Lab: l, patience: b.patience}
	if err := sim.logIn(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return sim, nil
}

// loadOnAll is the load of a job on every minion.
func loadOnAll(jid, fun string) *value.Map {
	return value.NewMap("jid", jid, "tgt", "*", "tgt_type", "glob", "fun", fun, "arg", []any{}, "user", "admin")
}

// playJob stores and announces a job as a master does, with the same return from each of the minions.
func (b *bench) playJob(fun string, minions []string, result any) (jid string, _ error) {
	jid = normalize.JIDAt(time.Now())
	load := loadOnAll(jid, fun)
	if err := storeLoad(b.Master, load, minions); err != nil {
		return "", err
	}
	load.Set("minions", value.FromStrings(minions))
	b.Sim.Fire("salt/job/"+jid+"/new", load)
	stored := value.Pack(value.NewMap("return", result, "retcode", 0, "success", true))
	for _, minion := range minions {
		if err := storeFile(b.Master, jid, minion+"/return.p", stored); err != nil {
			return "", err
		}
		b.Sim.Fire("salt/job/"+jid+"/ret/"+minion, value.NewMap(
			"cmd", "_return", "id", minion, "jid", jid, "fun", fun, "return", result, "retcode", 0, "success", true))
	}
	return jid, nil
}

// discard sends one request, and gives the length of the answer without keeping it.
func (e *endpoint) discard(ctx context.Context, method, path, body string) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = e.Header
	response, err := e.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return 0, fmt.Errorf("%s %s was answered with %s", method, path, response.Status)
	}
	return io.Copy(io.Discard, response.Body)
}

// sampleDuring times a call of each side every few milliseconds, each on its own connection, until work returns.
func (b *bench) sampleDuring(ctx context.Context, work func(context.Context) error, sides ...side) ([]figures, error) {
	const pause = 10 * time.Millisecond
	tasks, ctx := errgroup.WithContext(ctx)
	working, stop := context.WithCancel(ctx)
	defer stop()
	all := make([]figures, len(sides))
	for i, s := range sides {
		tasks.Go(func() error {
			for working.Err() == nil {
				c := b.newCaller(s)
				took, err := c.call(ctx)
				if err != nil {
					return err
				}
				if err := c.check(); err != nil {
					return err
				}
				all[i].latencies = append(all[i].latencies, took)
				time.Sleep(pause)
			}
			return nil
		})
	}
	tasks.Go(func() error {
		defer stop()
		return work(ctx)
	})
	err := tasks.Wait()
	return all, err
}

// awaitAnswer repeats a GET of /api/v1 until its answer has the text.
func (b *bench) awaitAnswer(ctx context.Context, path, text string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*b.patience)
	defer cancel()
	for {
		answer, err := b.V1.do(ctx, http.MethodGet, path, "")
		if strings.Contains(string(answer), text) {
			return nil
		}
		if ctx.Err() != nil {
			return errors.Join(fmt.Errorf("%s never had %s: %.300s", path, text, answer), err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (b *bench) awaitJob(ctx context.Context, jid string) error {
	return b.awaitAnswer(ctx, "/jobs/"+jid+"?wait=30", `"status":"succeeded"`)
}

// awaitCurrent waits until the index agrees with the job cache.
func (b *bench) awaitCurrent(ctx context.Context) error {
	return b.awaitAnswer(ctx, "/stats/history", `"current":true`)
}
