package server

import (
	"context"
	"errors"
	"fmt"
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
	handler, err := g.handler()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint.address)
	if err != nil {
		return fmt.Errorf("%w (--listen sets the address; is salt-api still running there?)", err)
	}
	g.server = &server{listener: listener, url: "http://" + listener.Addr().String(), http: &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
	}}
	if endpoint.tls != nil {
		g.server.url = "https://" + listener.Addr().String()
		g.server.http.TLSConfig = endpoint.tls.Config()
		g.tasks = append(g.tasks, func(ctx context.Context) { endpoint.tls.Follow(ctx, g.log) })
		g.measureTLS(endpoint.tls)
	}
	return nil
}

func (g *Gateway) handler() (http.Handler, error) {
	proxies, proxiesErr := networks("--trusted-proxies", g.settings.TrustedProxies)
	scrapers, scrapersErr := g.settings.scrapers()
	if err := errors.Join(proxiesErr, scrapersErr); err != nil {
		return nil, err
	}
	return handlers.New(handlers.Options{
		Auth: g.auth, SSO: g.sso, Trail: g.trail, Resources: g.resources, SaltAPI: g.saltAPI, Checks: g.checks,
		TrustedProxies: proxies, CORSOrigins: g.settings.CORSOrigins,
		AuthorizedIPs: g.saltAPI.AuthorizedIPs(), Metrics: g.metrics, MetricsFrom: scrapers, Log: g.log,
	})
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
