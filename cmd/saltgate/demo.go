package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/internal/salt/sim/demo"
	"github.com/saltgate/saltgate/internal/server"
)

const (
	maxDemoMinions = 50_000
	maxDemoJobs    = 1_000_000
)

type demoCommand struct {
	Listen    string `default:"127.0.0.1:8000" placeholder:"ADDR" help:"The loopback address to serve on. Default: 127.0.0.1:8000."`
	Minions   int    `default:"50" placeholder:"N" help:"The size of the fleet. Default: 50."`
	Jobs      int    `default:"200" placeholder:"N" help:"The number of jobs in the history. Default: 200."`
	Still     bool   `help:"Run no job after the start, as tests and benchmarks need."`
	Container bool   `help:"Allow any --listen address, in a container whose port is published on the host's loopback."`
}

const demoWelcome = `The demo is at URL/ui/, and its API reference at URL/docs
Nothing here is real: no command runs, and all is gone when you press Ctrl-C.

Users (the password is the name):
  admin   may do everything
  webops  may run test.* and grains.* on web*
  viewer  may read jobs

Try it:
  TOKEN=$(curl -s URL/api/v1/login -H 'Content-Type: application/json' ` +
	`-d '{"username":"admin","password":"admin","eauth":"file"}' | sed 's/.*"token":"\([^"]*\)".*/\1/')
  curl -s URL/api/v1/jobs -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' ` +
	`-d '{"tgt":"role:web","match":"grain","fun":"test.ping","wait":true}'
  curl -s 'URL/api/v1/jobs?status=failed&limit=3' -H "Authorization: Bearer $TOKEN"
`

// Validate keeps the demo, whose passwords are public, off the network.
func (c *demoCommand) Validate() error {
	host, _, err := net.SplitHostPort(c.Listen)
	address, _ := netip.ParseAddr(host)
	switch {
	case err != nil:
		return fmt.Errorf("--listen takes a host and a port, such as 127.0.0.1:8000: %w", err)
	case !address.IsLoopback() && host != "localhost" && !c.Container:
		return fmt.Errorf("the demo's passwords are public, so it listens only on loopback, not on %q", c.Listen)
	case c.Minions < demo.MinMinions || c.Minions > maxDemoMinions:
		return fmt.Errorf("--minions must be from %d to %d", demo.MinMinions, maxDemoMinions)
	case c.Jobs < 0 || c.Jobs > maxDemoJobs:
		return fmt.Errorf("--jobs must be from 0 to %d", maxDemoJobs)
	}
	return nil
}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "saltgate-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, demo.Remove(dir)) }()
	fmt.Fprintf(os.Stderr, "Simulating %d jobs on %d minions...\n", c.Jobs, c.Minions)
	master, err := demo.Start(ctx, dir, c.Minions, c.Jobs)
	if err != nil {
		return err
	}
	defer master.Close()
	settings := server.Settings{DataDir: filepath.Join(dir, "data")}
	settings.MasterConfig = master.ConfigDir()
	settings.Listen = c.Listen
	settings.NoTLS = true
	if c.Container {
		settings.MetricsFrom = []string{"0.0.0.0/0", "::/0"}
	}
	log := logSettings{LogLevel: slog.LevelWarn}.logger()
	g, err := server.Open(ctx, settings, log)
	if err != nil {
		return err
	}
	url := strings.NewReplacer("0.0.0.0", "127.0.0.1", "[::]", "127.0.0.1").Replace(g.URL())
	fmt.Print(strings.ReplaceAll(demoWelcome, "URL", url))
	if !c.Still {
		stop := startActivity(ctx, master, url, c.Minions, log)
		defer stop()
	}
	return g.Serve(ctx)
}

// startActivity keeps the fleet busy until the function that it gives is called.
func startActivity(ctx context.Context, master *sim.Master, url string, minions int, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := demo.Live(ctx, master, url, minions); err != nil {
			log.Warn("the demo goes on without live activity", "error", err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
