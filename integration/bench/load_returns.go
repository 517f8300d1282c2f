package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	largeReturnBytes = 50_000_000
	readersMemoryAim = 400 * megabyte
)

// largeText is the output of a command. It is random, so that it takes about as much room in the index.
func largeText() any {
	var text strings.Builder
	line, random := make([]byte, 40), rand.NewChaCha8([32]byte{})
	for text.Len() < largeReturnBytes {
		_, _ = random.Read(line) // It never fails.
		text.WriteString(hex.EncodeToString(line) + "\n")
	}
	return text.String()
}

// largeStateRun has over 100,000 states.
func largeStateRun() any {
	results, states := value.NewMap(), highstate()
	for part := range largeReturnBytes / highstateBytes {
		for _, template := range states {
			state := template.Clone()
			state.Set("__id__", fmt.Sprint(part, "-", state.Text("__id__")))
			results.Append(stateKey(state), state)
		}
	}
	return results
}

func (b *bench) measureLargeReturns(ctx context.Context) error {
	b.row("Return", "Read by", "Readers", "All served in", "Slowest small read meanwhile",
		"Peak before", "Peak memory", "Aim")
	if err := b.measureLargeReturn(ctx, "Text", "cmd.run", largeText); err != nil {
		return err
	}
	return b.measureLargeReturn(ctx, "States", "state.apply", largeStateRun)
}

// largeRead is one way to read a large return.
type largeRead struct {
	name               string
	from               *endpoint
	method, path, body string
	// whole says that the answer holds the return's value.
	whole bool
}

func (b *bench) measureLargeReturn(ctx context.Context, kind, fun string, result func() any) error {
	if !b.wants(kind + " of 50 MB") {
		return nil
	}
	sim, err := b.startSimulated(ctx, lab.Options{Minions: 1})
	if err != nil {
		return err
	}
	defer sim.Close()
	jid, err := sim.playJob(fun, sim.Minions, result())
	if err != nil {
		return err
	}
	small, err := sim.playJob("test.ping", sim.Minions, true)
	if err != nil {
		return err
	}
	if err := sim.awaitJob(ctx, small); err != nil {
		return err
	}
	readers := 10
	if b.Large {
		readers = 100
	}
	job, lookUp := "/jobs/"+jid, runner(`"fun": "jobs.lookup_jid", "jid": "`+jid+`"`)
	for _, read := range []largeRead{
		{"`GET /jobs/{jid}/returns/{minion}`", sim.V1, http.MethodGet, job + "/returns/web1", "", true},
		{"`GET /jobs/{jid}/returns`", sim.V1, http.MethodGet, job + "/returns", "", true},
		{"`GET /jobs/{jid}/groups`", sim.V1, http.MethodGet, job + "/groups", "", false},
		{"salt-api's `GET /jobs/JID`", sim.Dialect, http.MethodGet, job, "", true},
		{"`jobs.lookup_jid`", sim.Dialect, http.MethodPost, "/", lookUp, true},
	} {
		// A restart leaves out the peak of the return's arrival, and that of the last case.
		if err := sim.Gateway.Restart(ctx); err != nil {
			return err
		}
		if err := sim.awaitCurrent(ctx); err != nil {
			return err
		}
		before := peakMemory(sim.Gateway.PID())
		start := time.Now()
		meanwhile, err := sim.sampleDuring(ctx, func(ctx context.Context) error { return read.by(ctx, readers) },
			sim.V1.get("/jobs/"+small+"/returns", contains(`"value":true`)))
		if err != nil {
			return err
		}
		peak := peakMemory(sim.Gateway.PID())
		b.row(kind, read.name, fmt.Sprint(readers), duration(time.Since(start)), duration(meanwhile[0].quantile(1)),
			megabytes(before), megabytes(peak), verdict("under "+megabytes(readersMemoryAim), peak < readersMemoryAim))
	}
	return nil
}

// by reads with so many readers at once.
func (r largeRead) by(ctx context.Context, readers int) error {
	tasks, ctx := errgroup.WithContext(ctx)
	for range readers {
		tasks.Go(func() error {
			length, err := r.from.discard(ctx, r.method, r.path, r.body)
			if err == nil && r.whole && length < largeReturnBytes {
				return fmt.Errorf("%s gave only %d bytes", r.name, length)
			}
			return err
		})
	}
	return tasks.Wait()
}
