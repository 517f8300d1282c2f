package gateway

import (
	"context"
	"fmt"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/stream"
	"github.com/saltgate/saltgate/internal/webhook"
)

// EventSettings concern webhooks.
type EventSettings struct {
	WebhookSecrets []string `placeholder:"TEXT" help:"Secrets of 16 bytes or more, by which GitHub and GitLab may call the webhook without a login. Every other call then needs one. Default: none."`
}

func (g *Gateway) openEvents(context.Context) error {
	if err := webhook.Secrets(g.settings.WebhookSecrets).Check(); err != nil {
		return fmt.Errorf("--webhook-secrets: %w", err)
	}
	watcher := g.files.NewWatcher()
	g.streams = stream.New(stream.Options{Hub: g.hub, Jobs: g.jobs, Fleet: g.fleet.Fleet, WatchFiles: watcher.Start})
	g.hub.Tap(g.streams)
	g.jobs.Observe(g.streams)
	g.tasks = append(g.tasks, func(ctx context.Context) { watcher.Run(ctx, g.streams.FileChanged) })
	g.resources = append(g.resources, v1.Events{Streams: g.streams, Logins: g.auth, Serving: g.stopping})
	return nil
}
