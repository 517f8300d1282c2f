package native

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	peerPingPause = 2 * time.Second
	// peerPatience allows for a worker that a failed login holds up.
	peerPatience = 5 * time.Second
)

// Peers pings the other masters of a cluster, as nothing on this master's bus shows that one is stuck.
// Its minions then get their jobs late. It is safe for concurrent use.
type Peers struct {
	source *config.Source

	mu sync.Mutex
	// missedAt is when a ping last went unanswered.
	missedAt time.Time
	// frozen are the peers that took the last ping's connection and did not answer, and down are those that did not take it.
	frozen, down []string
}

// NewPeers follows edits to the configuration. It needs Run.
func NewPeers(source *config.Source) *Peers { return &Peers{source: source} }

// Run pings until ctx ends. It sends nothing for a master that is alone, or on another host.
func (p *Peers) Run(ctx context.Context) {
	for cluster.Sleep(ctx, peerPingPause) {
		if m := p.source.Current(); !m.Remote {
			p.pingAll(ctx, m)
		}
	}
}

func (p *Peers) pingAll(ctx context.Context, m *config.Master) {
	hosts := m.Peers()
	reached, answered := make([]bool, len(hosts)), make([]bool, len(hosts))
	var pings sync.WaitGroup
	for i, host := range hosts {
		pings.Go(func() { reached[i], answered[i] = pingPeer(ctx, m, host) })
	}
	pings.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen, p.down = nil, nil
	for i, host := range hosts {
		switch {
		case answered[i]:
			continue
		case reached[i]:
			p.frozen = append(p.frozen, host)
		default:
			p.down = append(p.down, host)
		}
		p.missedAt = time.Now()
	}
}

// pingPeer relies on the masters of a cluster all having the same ports. The request holds no secret.
func pingPeer(ctx context.Context, m *config.Master, host string) (reached, answered bool) {
	socket, err := address{"tcp", net.JoinHostPort(host, strconv.Itoa(m.RetPort))}.dial(ctx)
	if err != nil {
		return false, false
	}
	ctx, cancel := context.WithTimeout(ctx, peerPatience)
	defer cancel()
	context.AfterFunc(ctx, func() { socket.Close() })
	c, err := greet(ctx, m.Transport, socket)
	if err == nil {
		err = c.send(clearEnvelope(value.NewMap("cmd", "ping")))
	}
	if err == nil {
		_, err = c.receive()
	}
	return true, err == nil
}

// MissedSince reports whether a peer may have been out of touch after a time. Those of a remote master always may.
func (p *Peers) MissedSince(t time.Time) bool {
	m := p.source.Current()
	p.mu.Lock()
	defer p.mu.Unlock()
	return m.InCluster() && (m.Remote || p.missedAt.After(t))
}

// Check fails while a peer is frozen, as its minions stay with it. Those of a peer that is down move to another.
func (p *Peers) Check(context.Context) (detail string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case len(p.frozen) > 0:
		return "", fmt.Errorf("the cluster's master %s does not answer, so its minions get their jobs late",
			strings.Join(p.frozen, ", "))
	case len(p.down) > 0:
		return "cannot reach the cluster's master " + strings.Join(p.down, ", "), nil
	}
	return "", nil
}
