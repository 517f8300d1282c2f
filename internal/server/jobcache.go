package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/localcache"
	"github.com/saltgate/saltgate/normalize"
)

func (g *Gateway) openLocalCache(context.Context) error {
	g.shortcuts = append(g.shortcuts, localcache.New(g.jobs, g.config).Shortcut)
	return nil
}

// CheckReturner reports on the master's job cache. It opens the link alone, and needs no data folder.
func CheckReturner(ctx context.Context, settings LinkSettings, log *slog.Logger) (jobcache.Report, error) {
	g := &Gateway{settings: Settings{LinkSettings: settings}, log: log}
	g.stopping, g.stop = context.WithCancel(ctx)
	if err := g.openLink(ctx); err != nil {
		return jobcache.Report{}, errors.Join(err, g.close())
	}
	var listening sync.WaitGroup
	salt := unindexedRunner{g, sync.OnceFunc(func() { listening.Go(func() { g.bus.Run(g.stopping, g.link) }) })}
	report, err := jobcache.Check(ctx, g.config.Current(), salt)
	g.stop()
	listening.Wait()
	return report, errors.Join(err, g.close())
}

// unindexedRunner runs a runner without the job service.
type unindexedRunner struct {
	*Gateway
	// listen connects the bus, which a job cache that is read directly does not need.
	listen func()
}

func (r unindexedRunner) ReadRunner(ctx context.Context, call link.Call) (any, error) {
	const busTimeout, runnerTimeout = 5 * time.Second, 5 * time.Minute
	r.listen()
	for start := time.Now(); !r.bus.Connected(); time.Sleep(10 * time.Millisecond) {
		if err := r.bus.Refusal(); err != nil {
			return nil, err
		}
		if time.Since(start) > busTimeout || ctx.Err() != nil {
			return nil, api.MasterUnavailable.Errorf("the master's event bus cannot be reached; is salt-master running?")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, runnerTimeout)
	defer cancel()
	events := r.bus.Subscribe()
	defer events.Close()
	jid, err := r.link.Runner(ctx, link.Self(), call)
	if err != nil {
		return nil, err
	}
	for {
		messages, err := events.Next(ctx)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Tag == "salt/run/"+jid+"/ret" {
				return normalize.Result(m.Tag, m.Data)
			}
		}
	}
}
