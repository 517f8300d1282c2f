package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/saltgate/saltgate/handlers"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/saltapi/webhook"
)

// EventSettings concern webhooks.
type EventSettings struct {
	WebhookSecrets []string `placeholder:"TEXT" help:"Secrets of 16 bytes or more, by which GitHub and GitLab may call the webhook without a login. Every other call then needs one. Default: none."`
}

func (g *Gateway) openEvents(ctx context.Context) error {
	if err := webhook.Secrets(g.settings.WebhookSecrets).Check(); err != nil {
		return fmt.Errorf("--webhook-secrets: %w", err)
	}
	o := events.Options{Bus: g.bus, Jobs: g.jobs, Fleet: g.fleet.Fleet, WatchFiles: func(context.Context) {}}
	if g.cluster == nil {
		watcher := g.files.NewWatcher()
		o.WatchFiles = watcher.Start
		g.tasks = append(g.tasks, func(ctx context.Context) { watcher.Run(ctx, g.streams.FileChanged) })
	} else if err := g.openRelay(ctx); err != nil {
		return fmt.Errorf("--redis: reading the event stream: %w", cluster.Cause(err))
	}
	g.streams = events.New(o)
	g.bus.AddListener(g.streams)
	g.jobs.Observe(g.streams)
	g.resources = append(g.resources, v1.Events{Streams: g.streams, Logins: g.auth, Serving: g.stopping})
	return nil
}

func (g *Gateway) openRelay(ctx context.Context) error {
	relay, err := g.bus.Share(ctx, g.cluster, g.secret)
	if err != nil {
		return err
	}
	g.tasks = append(g.tasks, relay.Follow)
	g.leaderTasks = append(g.leaderTasks, func(ctx context.Context) { relay.Feed(ctx, g.streams.Pack) }, g.watchFilesForAll)
	g.checks = append(g.checks, handlers.Check{Name: "event_stream", Run: func(context.Context) (string, error) {
		if !relay.Started() {
			return "", errors.New("no replica has taken the lead yet")
		}
		return "", nil
	}})
	return nil
}

// watchFilesForAll watches files from the start of the leader's term, as a listener may be on any replica.
func (g *Gateway) watchFilesForAll(ctx context.Context) {
	watcher := g.files.NewWatcher()
	go watcher.Start(ctx)
	watcher.Run(ctx, g.streams.FileChanged)
}
