package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/integration/lab"
)

var (
	_ = register(suite{Name: "Event listeners", Lab: &lab.Options{Minions: 1}, Run: benchEvents})

	listenerCount = flag.Int("listeners", 10_000, "how many event listeners to open")
)

const (
	burstEvents = 50
	// callPause keeps the timed calls from being a load of their own.
	callPause = 2 * time.Millisecond
)

func benchEvents(ctx context.Context, b *bench) error {
	ctx, cancel := context.WithTimeout(ctx, 50*time.Second)
	defer cancel()
	calls := []side{b.V1.get("/minions", contains("web1")), b.V1.get("/jobs?limit=10", contains("items"))}
	start := time.Now()
	usual, err := timeCalls(ctx, calls, func() bool { return time.Since(start) > 2*time.Second })
	if err != nil {
		return err
	}
	resident := func() float64 { return memoryFigure(b.Gateway.PID(), "status", "VmRSS") }
	before := resident()
	var served atomic.Int64
	listening, ctx := errgroup.WithContext(ctx)
	for range *listenerCount {
		lines, err := openListener(ctx, b)
		if err != nil {
			return fmt.Errorf("opening a listener: %w", err)
		}
		listening.Go(func() error {
			defer served.Add(1)
			return hearBurst(lines)
		})
	}
	idle := resident()

	start = time.Now()
	listening.Go(func() error { return fireBurst(ctx, b) })
	during, err := timeCalls(ctx, calls, func() bool { return served.Load() == int64(*listenerCount) })
	took := time.Since(start)
	if err := errors.Join(listening.Wait(), err); err != nil {
		return err
	}
	twice := aim{{"within twice", func(ours, usual figures) bool { return ours.median() <= 2*usual.median() }}}
	for i, name := range []string{"`GET /api/v1/minions`", "`GET /api/v1/jobs`"} {
		b.record(name+" during a burst", "with no listener", during[i], usual[i], twice)
	}
	each := func(memory float64) float64 { return (memory - before) / 1000 / float64(*listenerCount) }
	b.note("Each of %d listeners got all %d events, in order, within %s. "+
		"Resident memory for each: %.1f KB when idle, %.1f KB after the burst (aim: under 50 KB).",
		*listenerCount, burstEvents, duration(took), each(idle), each(resident()))
	return nil
}

// timeCalls makes the calls in turn until done, and gives the times of each.
func timeCalls(ctx context.Context, calls []side, done func() bool) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(calls))
	for len(times[0]) == 0 || !done() {
		for i, s := range calls {
			c := caller{side: s}
			took, err := c.call(ctx)
			if err := errors.Join(err, c.check()); err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
			time.Sleep(callPause)
		}
	}
	return times, nil
}

// openListener uses a bare connection, which costs the shared cores far less than an http.Client's. It ends with ctx.
func openListener(ctx context.Context, b *bench) (*bufio.Scanner, error) {
	address := b.V1.url + "/events?tag=salt/netapi/hook/burst/*"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = b.V1.Header
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", request.URL.Host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // Closing the connection does.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return bufio.NewScanner(response.Body), nil
}

func fireBurst(ctx context.Context, b *bench) error {
	for i := range burstEvents {
		if _, err := b.Dialect.do(ctx, http.MethodPost, fmt.Sprint("/hook/burst/", i), "{}"); err != nil {
			return err
		}
	}
	return nil
}

func hearBurst(lines *bufio.Scanner) error {
	var want []byte
	for heard := 0; lines.Scan(); {
		if !bytes.HasPrefix(lines.Bytes(), []byte("data: ")) {
			continue
		}
		if want = fmt.Appendf(want[:0], `/burst/%d"`, heard); !bytes.Contains(lines.Bytes(), want) {
			return fmt.Errorf("event %d is %.300s", heard, lines.Bytes())
		}
		heard++
		if heard == burstEvents {
			return nil
		}
	}
	return errors.Join(errors.New("a stream ended early"), lines.Err())
}
