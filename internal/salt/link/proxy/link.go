// Package proxy is the link to a Salt master through its salt-api (rest_cherrypy).
// It depends on link, protocol, config and release.
//
// salt-api keeps Salt's tokens to itself, so here a token is the id of a salt-api session.
package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/internal/platform/certs"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
)

const (
	// maxInFlight leaves most of salt-api's 100 threads to its other clients.
	maxInFlight = 32
	dialTimeout = 5 * time.Second
	// idleTimeout is below CherryPy's 10 seconds, so that no request meets a connection as it is closed.
	idleTimeout = 5 * time.Second
)

// Options say how to reach salt-api. All but CAFile are required.
type Options struct {
	// URL is salt-api's root, with its root_prefix.
	URL string
	// CAFile holds the certificates to trust, in place of the system's.
	CAFile string
	// Account is saltgate's own identity.
	Account link.Credentials
	// Timeout is how long salt-api may take to acknowledge a request.
	Timeout time.Duration
	Log     *slog.Logger
}

// Link implements link.Link.
type Link struct {
	options Options
	root    *url.URL
	client  *http.Client

	inFlight *protocol.Queue
	starting *semaphore.Weighted
	logins   *protocol.LoginGate
	probes   singleflight.Group
	own      ownSession
	relay    relay
	pulse    pulse

	source        *config.Source
	configReading singleflight.Group
	configReadAt  atomic.Pointer[time.Time]
	// connected is raised when the event stream opens. If that is not its first time, the master may have restarted.
	connected wake.Signal
}

var _ link.Link = (*Link)(nil)

// Open reads the master's configuration through salt-api, and waits for them while either is down.
func Open(ctx context.Context, options Options) (*Link, error) {
	root, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	roots, err := readCA(options.CAFile)
	if err != nil {
		return nil, err
	}
	if root.Scheme == "http" && root.Hostname() != "localhost" && !net.ParseIP(root.Hostname()).IsLoopback() {
		options.Log.Warn("passwords and sessions go to salt-api unencrypted; use an https:// address", "upstream", root)
	}
	l := &Link{
		options: options, root: root, client: newClient(roots), logins: protocol.NewLoginGate(),
		own:       ownSession{turn: semaphore.NewWeighted(1)},
		starting:  semaphore.NewWeighted(1),
		connected: wake.NewSignal(),
	}
	l.inFlight = protocol.NewQueue(maxInFlight, l.Ping)
	m, err := l.awaitConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the master's configuration through %s: %w", root, err)
	}
	l.source = config.NewSource(m)
	if m.Resends() {
		options.Log.Error("runner and wheel calls, changes of keys and webhooks will be refused", "error", errResends)
	}
	return l, nil
}

// Close closes the idle connections.
func (l *Link) Close() error {
	l.client.CloseIdleConnections()
	return nil
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New(
			"--upstream: salt-api's address must have the form https://HOST:PORT, with no user, password or query")
	}
	return u, nil
}

func readCA(path string) (*x509.CertPool, error) {
	if path == "" {
		return x509.SystemCertPool()
	}
	return certs.File{Setting: "--upstream-ca", Path: path}.Roots()
}

// newClient follows no redirect, which would send a request a second time, and its session elsewhere.
// net/http itself repeats a POST only if none of it was written.
func newClient(roots *x509.CertPool) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout: dialTimeout,
			MaxIdleConnsPerHost: maxInFlight,
			IdleConnTimeout:     idleTimeout,
		},
	}
}
