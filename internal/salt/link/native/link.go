// Package native is the link to a Salt master on this host. It speaks the master's own request channel,
// over ZeroMQ or TCP, and its event sockets. It depends on link, protocol and config.
package native

import (
	"context"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
)

// maxInFlight bounds the requests that the master holds for us. Its minions share the same queue.
const maxInFlight = 32

// Link implements link.Link.
type Link struct {
	source  *config.Source
	timeout time.Duration
	log     *slog.Logger

	// running is the configuration under which the bus was connected. An edit means nothing until the master restarts.
	running  atomic.Pointer[config.Master]
	inFlight *protocol.Queue
	logins   *protocol.LoginGate
	requests pool

	fireQueue *protocol.Queue
	firing    pool
}

var _ link.Link = (*Link)(nil)

// New makes a link, and connects only when it is used. The master has timeout to acknowledge a request.
// It fails if the master's transport is one that it cannot speak.
func New(source *config.Source, timeout time.Duration, log *slog.Logger) (*Link, error) {
	if err := checkTransport(source.Current()); err != nil {
		return nil, err
	}
	l := &Link{
		source: source, timeout: timeout, log: log, logins: protocol.NewLoginGate(),
		fireQueue: protocol.NewQueue(1, nil),
	}
	l.inFlight = protocol.NewQueue(maxInFlight, l.Ping)
	return l, nil
}

// Close closes the idle connections.
func (l *Link) Close() error {
	l.requests.drain()
	l.firing.drain()
	return nil
}

func (l *Link) config() *config.Master {
	if m := l.running.Load(); m != nil {
		return m
	}
	return l.source.Current()
}

func checkTransport(m *config.Master) error {
	const advice = "which saltgate cannot speak: keep salt-api running, and start saltgate with --upstream URL"
	switch {
	case m.Transport != "zeromq" && m.Transport != "tcp":
		return m.Errorf("transport", "is %q, %s", m.Transport, advice)
	case m.Transport == "tcp" && m.Opts.Get("ssl") != nil:
		return m.Errorf("ssl", "puts TLS on the tcp transport, %s", advice)
	}
	return nil
}

// address is one of the master's sockets.
type address struct{ network, name string }

// dialTimeout covers the connection and its greeting, which a master on this host gives at once or never.
const dialTimeout = 3 * time.Second

func (a address) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	return dialer.DialContext(ctx, a.network, a.name)
}

func requestAddress(m *config.Master) address {
	host := m.Interface
	switch host {
	case "0.0.0.0":
		host = "127.0.0.1"
	case "::":
		host = "::1"
	}
	return address{"tcp", net.JoinHostPort(host, strconv.Itoa(m.RetPort))}
}

func busAddress(m *config.Master, file string, port int) address {
	if m.IPCMode == "tcp" {
		return address{"tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))}
	}
	return address{"unix", filepath.Join(m.SockDir, file)}
}
