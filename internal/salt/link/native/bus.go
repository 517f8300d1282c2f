package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// tagEnd parts an event's tag from its data.
	tagEnd = "\n\n"
	// maxBusPause is short, since a try costs one system call.
	maxBusPause = 250 * time.Millisecond
	// maxKeptBody is the largest buffer that is kept for the next event.
	maxKeptBody = 512 << 10
)

// Listen implements link.Link.
func (l *Link) Listen(ctx context.Context, listener link.Listener) {
	protocol.KeepListening(ctx, listener, maxBusPause, func() error { return l.hear(ctx, listener) })
}

// hear reads the bus until it fails.
func (l *Link) hear(ctx context.Context, listener link.Listener) error {
	m := l.source.Current()
	socket, err := busAddress(m, "master_event_pub.ipc", m.EventPubPort).dial(ctx)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("saltgate must run as the master's user, %s: %w", m.User, err)
	} else if err != nil {
		return err
	}
	defer socket.Close()
	stopWatching := context.AfterFunc(ctx, func() { socket.Close() })
	defer stopWatching()
	l.running.Store(m)
	defer l.running.Store(nil)

	listener.Connected()
	in := protocol.NewDrainReader(socket, listener)
	defer in.Stop()
	frames := newBusReader(in)
	body := new(bytes.Buffer)
	for {
		if err := frames.nextBody(body); err != nil {
			return plainCause(err)
		}
		event, err := parseEvent(body.Bytes())
		if err != nil {
			l.log.Warn("skipping an event that cannot be read", "bytes", body.Len(), "error", err)
		} else {
			listener.Event(event)
		}
		if body.Cap() > maxKeptBody {
			body = new(bytes.Buffer)
		}
	}
}

func parseEvent(body []byte) (link.Event, error) {
	tag, packed, _ := bytes.Cut(body, []byte(tagEnd))
	v, err := value.Unpack(packed)
	if err != nil {
		return link.Event{}, err
	}
	data, ok := v.(*value.Map)
	if !ok {
		return link.Event{}, errors.New("its data is no map")
	}
	return link.Event{Tag: strings.ToValidUTF8(string(tag), "\uFFFD"), Data: data}, nil
}

// Fire implements link.Link. The master acknowledges nothing.
func (l *Link) Fire(ctx context.Context, tag string, data *value.Map) error {
	if err := protocol.CheckTag(tag); err != nil {
		return err
	}
	told, err := l.source.AwaitRelease(ctx)
	if err != nil {
		return err
	}
	if !l.source.ReleaseConfirmed() {
		return config.ErrReleaseUnknown
	}
	data = data.Clone()
	data.Set("_stamp", time.Now().UTC().Format(value.StampLayout))
	frame := eventFrame(told.Release, tag, data)

	// One connection at a time keeps the events in order.
	if err := l.fireQueue.Enter(ctx, false); err != nil {
		return err
	}
	defer l.fireQueue.Leave(true)
	c := l.firing.get()
	if c == nil {
		m := l.config()
		socket, err := busAddress(m, "master_event_pull.ipc", m.EventPullPort).dial(ctx)
		if err != nil {
			return unreachable(err)
		}
		c = &connection{Conn: socket}
	}
	err = c.SetDeadline(time.Now().Add(l.timeout))
	if err == nil {
		_, err = c.Write(frame)
	}
	if err != nil {
		c.Close()
		return unreachable(err)
	}
	l.firing.put(c)
	return nil
}
