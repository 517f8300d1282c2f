package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
)

var _ = register(suite{Name: "Large fleets, on the simulator", NoLab: true, Rank: 1, Run: benchLargeFleets})

const (
	// sizingUnit is the number of minions that the figures for sizing are given for.
	sizingUnit = 10_000
	indexAim   = 2 * time.Second
)

func benchLargeFleets(ctx context.Context, b *bench) error {
	sizes := []int{sizingUnit, 30_000}
	if b.Large {
		sizes = append(sizes, 100_000)
	}
	return errors.Join(b.section("A job on every minion, and sizing", func() (err error) {
		b.row("Minions", "Indexed after the last return", "Aim", "CPU to start and load the inventory",
			"Memory with the inventory",
			"Peak memory", "CPU for the job", "Index for the job", "Each 10,000 minions: memory, peak, CPU for the job")
		for _, n := range sizes {
			err = errors.Join(err, b.onSimulator(ctx, n, func(sim *bench) error { return sim.measureFleet(ctx, b) }))
		}
		return err
	}), b.section("Highstates of 200 KB", func() (err error) {
		b.row("Minions", "Returned", "Indexed after the last return", "CPU", "Memory before", "Peak memory",
			"Index", "First page", "Failed minions' page", "Peak after the pages", "Peak of a backfill", "Aim")
		for _, n := range []int{200, 2_000} {
			measure := func(sim *bench) error { return sim.measureHighstates(ctx, b) }
			err = errors.Join(err, b.onSimulator(ctx, n, measure))
		}
		return err
	}))
}

// onSimulator measures a new gateway in front of so many simulated minions, whose cached data is that of real hosts.
func (b *bench) onSimulator(ctx context.Context, minions int, measure func(*bench) error) error {
	if !b.wants(fmt.Sprint(minions, " minions")) {
		return nil
	}
	m, err := lab.StartMaster(ctx, lab.Options{Simulator: true, Minions: minions})
	if err != nil {
		return err
	}
	defer m.Close()
	sample, err := hostGrains()
	for n := 0; n < minions && err == nil; n++ {
		err = fleettest.Master(m.ConfigDir).Cache(fleettest.Host(sample, m.Minions[n], n))
	}
	if err != nil {
		return err
	}
	g, err := m.StartGateway(ctx, lab.GatewayOptions{})
	if err != nil {
		return err
	}
	defer g.Close()
	sim := &bench{Lab: &lab.Lab{Master: m, Gateway: g}, patience: b.patience}
	if err = sim.logIn(ctx); err == nil {
		err = measure(sim)
	}
	if err != nil {
		return fmt.Errorf("%d minions: %w", minions, err)
	}
	return nil
}

func (b *bench) measureFleet(ctx context.Context, report *bench) error {
	pid, n := b.Gateway.PID(), len(b.Minions)
	var preview api.Preview
	err := b.V1.decode(ctx, http.MethodPost, "/targets/preview", `{"tgt": "os:*", "tgt_type": "grain"}`, &preview)
	if err != nil || len(preview.Matched) != n {
		return errors.Join(err, fmt.Errorf("the preview matched %d", len(preview.Matched)))
	}
	startCPU, memory, disk := groupCPU(pid), groupMemory(pid), folderSize(b.Gateway.DataDir)
	var job api.Job
	err = b.V1.decode(ctx, http.MethodPost, "/jobs", `{"tgt": "*", "fun": "test.ping", "timeout": 600}`, &job)
	if err != nil {
		return err
	}
	indexed, err := b.awaitIndexed(ctx, job.JID)
	if err != nil {
		return err
	}
	cpu, peak := groupCPU(pid)-startCPU, peakMemory(pid)
	last, err := b.lastReturn(ctx, job.JID)
	if err != nil {
		return err
	}
	units := float64(n) / sizingUnit
	report.row(fmt.Sprint(n), duration(indexed.Sub(last)), verdict("2 s, none lost", indexed.Sub(last) < indexAim),
		duration(startCPU), megabytes(memory),
		megabytes(peak), duration(cpu), megabytes(folderSize(b.Gateway.DataDir)-disk),
		megabytes(memory/units)+", "+megabytes(peak/units)+", "+duration(time.Duration(float64(cpu)/units)))
	return nil
}

// awaitIndexed gives the time at which a job had every minion's return, and a read from the index showed it.
func (b *bench) awaitIndexed(ctx context.Context, jid string) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*b.patience)
	defer cancel()
	for job := (api.Job{}); job.Counts.Succeeded+job.Counts.Failed < len(b.Minions); time.Sleep(10 * time.Millisecond) {
		if err := b.V1.decode(ctx, http.MethodGet, "/jobs/"+jid+"?wait=30", "", &job); err != nil {
			return time.Time{}, fmt.Errorf("the job got to %+v: %w", job.Counts, err)
		}
	}
	var pending api.ReturnList
	err := b.V1.decode(ctx, http.MethodGet, "/jobs/"+jid+"/returns?status=pending", "", &pending)
	if err != nil || len(pending.Items) > 0 {
		return time.Time{}, errors.Join(err, fmt.Errorf("the index has %d pending returns", len(pending.Items)))
	}
	return time.Now(), nil
}

// lastReturn reads every return of a ping, and gives the time at which the master had the last.
func (b *bench) lastReturn(ctx context.Context, jid string) (last time.Time, _ error) {
	answered := map[string]bool{}
	for query := "limit=1000"; ; {
		var page api.ReturnList
		if err := b.V1.decode(ctx, http.MethodGet, "/jobs/"+jid+"/returns?"+query, "", &page); err != nil {
			return last, err
		}
		for _, ret := range page.Items {
			if string(ret.Value) == "true" {
				answered[ret.Minion] = true
				if ret.ReturnedAt.After(last) {
					last = *ret.ReturnedAt
				}
			}
		}
		if page.NextCursor == nil {
			break
		}
		query = "limit=1000&cursor=" + url.QueryEscape(*page.NextCursor)
	}
	if len(answered) != len(b.Minions) {
		return last, fmt.Errorf("the index has %d returns", len(answered))
	}
	return last, nil
}
