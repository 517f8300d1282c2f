package server

import (
	"context"

	"github.com/saltgate/saltgate/handlers/saltapi"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
)

func (g *Gateway) openSaltAPI(context.Context) error {
	salt := netapi.New(netapi.Options{
		Jobs: g.jobs, Logins: g.auth, Link: g.link, Bus: g.bus, Config: g.config.Current, Shortcuts: g.shortcuts, Log: g.log,
	})
	handler, err := saltapi.New(g.stopping, saltapi.Options{
		Settings: g.localSettings().Map("rest_cherrypy"), Logins: g.auth, Salt: salt, Streams: g.streams, Log: g.log,
		WebhookSecrets: g.settings.WebhookSecrets,
	})
	if err != nil {
		return err
	}
	g.saltAPI = handler
	g.closers = append(g.closers, handler.Close)
	return nil
}
