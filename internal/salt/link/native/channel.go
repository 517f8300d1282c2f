package native

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// kind says what a request may do on the master, and so what a lost reply means.
type kind int

const (
	// A query changes nothing, and may be abandoned.
	query kind = iota
	// A login is waited for even when its caller has left, or leaving would be a way round the LoginGate.
	login
	// A write is waited for too, so that its outcome is known whenever it can be.
	write
)

// badLoad is the master's whole reply to an envelope that it does not accept. It has then done nothing.
const badLoad = "bad load"

// request sends one load, once, and gives the reply.
func (l *Link) request(ctx context.Context, k kind, timeout time.Duration, load *value.Map) (any, error) {
	reply, err := l.exchange(ctx, k, timeout, load)
	if text, _ := reply.(string); text == badLoad {
		return nil, protocol.ErrRefused
	}
	if value.AsMap(reply).Map("load").Has("cluster_retry") { // It has done nothing then either.
		return nil, api.MasterUnavailable.Errorf("the Salt master takes no requests until it has joined its cluster")
	}
	return reply, err
}

func (l *Link) exchange(ctx context.Context, k kind, timeout time.Duration, load *value.Map) (reply any, err error) {
	if err := l.inFlight.Enter(ctx, k != query); err != nil {
		return nil, err
	}
	defer func() { l.inFlight.Leave(err == nil) }()
	c, err := l.send(ctx, timeout, clearEnvelope(load))
	if err != nil {
		return nil, unreachable(err)
	}
	stopCancel := func() bool { return true }
	if k == query {
		stopCancel = context.AfterFunc(ctx, func() { c.Close() })
	}
	reply, err = c.receive()
	stillOpen := stopCancel()
	if stillOpen && err == nil {
		l.requests.put(c)
		return reply, nil
	}
	c.Close()
	switch {
	case err == nil:
		return reply, nil
	case k == write:
		return nil, protocol.Unknown(plainCause(err))
	}
	return nil, unreachable(plainCause(err))
}

func clearEnvelope(load *value.Map) *value.Map {
	return value.NewMap("enc", "clear", "load", load, "version", int64(release.ProtocolVersion))
}

// send gives the connection on which the reply will come. After an error the master has no request.
func (l *Link) send(ctx context.Context, timeout time.Duration, envelope *value.Map) (*connection, error) {
	c := l.requests.get()
	if c == nil {
		var err error
		c, err = l.connect(ctx)
		if err != nil {
			return nil, err
		}
	}
	err := c.SetDeadline(time.Now().Add(timeout))
	if err == nil {
		err = c.send(envelope)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (l *Link) connect(ctx context.Context) (*connection, error) {
	m := l.config()
	if err := checkTransport(m); err != nil {
		return nil, err
	}
	socket, err := requestAddress(m).dial(ctx)
	if err != nil {
		return nil, err
	}
	return greet(ctx, m.Transport, socket)
}

// greet closes the socket if it fails.
func greet(ctx context.Context, transport string, socket net.Conn) (*connection, error) {
	handshake, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	stopTimeout := context.AfterFunc(handshake, func() { socket.Close() })
	frames, err := openFraming(transport, socket)
	inTime := stopTimeout()
	if !inTime {
		return nil, errors.New("it accepts connections and does not greet them")
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return &connection{socket, frames}, nil
}

func unreachable(cause error) error {
	return api.MasterUnavailable.Errorf("the Salt master cannot be reached: %w", cause)
}

func plainCause(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("no reply came in time")
	case errors.Is(err, io.EOF):
		return errors.New("it closed the connection")
	}
	return err
}
