package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/handlers"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	maxHeader     = 128 << 10
	// gracePeriod is how long a shutdown waits for running requests. A job runs on when its request is cut off.
	gracePeriod = 20 * time.Second
)

type server struct {
	http     *http.Server
	listener net.Listener
	url      string
}

func (g *Gateway) openServer(ctx context.Context) error {
	endpoint, err := g.settings.resolve(g.localSettings().Map("rest_cherrypy"))
	if err != nil {
		return err
	}
	proxies, err := g.settings.proxies()
	if err != nil {
		return err
	}
	handler, err := handlers.New(handlers.Options{
		Auth: g.auth, SSO: g.sso, Trail: g.trail, Resources: g.resources, SaltAPI: g.saltAPI, Checks: g.checks,
		TrustedProxies: proxies, CORSOrigins: g.settings.CORSOrigins,
		AuthorizedIPs: g.saltAPI.AuthorizedIPs(), Log: g.log,
	})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint.address)
	if err != nil {
		return err
	}
	g.server = &server{listener: listener, url: "http://" + listener.Addr().String(), http: &http.Server{
		Handler: handler, TLSConfig: endpoint.tls,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
	}}
	if endpoint.tls != nil {
		g.server.url = "https://" + listener.Addr().String()
	}
	return nil
}

func (s *server) run(ctx context.Context) error {
	failed := make(chan error, 1)
	go func() {
		if s.http.TLSConfig != nil {
			failed <- s.http.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.http.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), gracePeriod)
	defer cancel()
	if err := s.http.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return s.http.Close()
}
