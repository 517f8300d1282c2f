package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

const maxStreamPause = 2 * time.Second

// Listen implements link.Link. salt-api ends its stream at an event that JSON cannot hold, which is then a gap.
func (l *Link) Listen(ctx context.Context, listener link.Listener) {
	l.relay.attach(listener)
	defer l.relay.attach(nil)
	protocol.KeepListening(ctx, &l.relay, maxStreamPause, func() error {
		// salt-api opens a stream whether or not the master is there.
		if err := l.Ping(ctx); err != nil {
			return err
		}
		return l.asSelf(ctx, func(session string) error { return l.hear(ctx, session, &l.relay) })
	})
}

// hear reads salt-api's server-sent events until they fail.
func (l *Link) hear(ctx context.Context, session string, listener link.Listener) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	opening := time.AfterFunc(l.options.Timeout, func() { cancel(errors.New("salt-api does not open its stream")) })
	defer opening.Stop()
	response, err := l.send(ctx, request{path: "events", session: session})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return l.streamRefusal(ctx, session)
	}
	if response.StatusCode != http.StatusOK {
		return refusal(false, response.StatusCode, nil)
	}
	in := protocol.NewDrainReader(response.Body, listener)
	defer in.Stop()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxReply)
	// salt-api sends its first line once it has subscribed.
	if lines.Scan() && opening.Stop() {
		l.pulse.heard.Add(1)
		listener.Connected()
		l.connected.Raise()
		go func() { cancel(l.pulse.watch(ctx, l.Ping)) }()
		l.deliver(lines, listener)
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return errors.New("salt-api ended the stream")
}

// streamRefusal tells a session that has ended from one that lacks the right. salt-api gives both the same 401.
func (l *Link) streamRefusal(ctx context.Context, session string) error {
	if err := l.probe(ctx, session); err != nil {
		return err
	}
	return api.MasterError.Errorf("salt-api does not allow saltgate's account, %s, to hear the event bus: "+
		"give the account the right '@events' in the master's external_auth, and restart salt-master and salt-api",
		l.options.Account.Username)
}

// deliver takes only the last data line of each message, since a tag may hold lines of its own.
func (l *Link) deliver(lines *bufio.Scanner, listener link.Listener) {
	var data []byte
	for lines.Scan() {
		if text, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data[:0], text...)
		}
		if len(lines.Bytes()) > 0 || len(data) == 0 {
			continue
		}
		l.pulse.heard.Add(1)
		message, err := value.ParsePythonJSON(data)
		event := value.AsMap(message)
		if event.Map("data") != nil {
			listener.Event(link.Event{Tag: event.Text("tag"), Data: event.Map("data")})
		} else {
			l.options.Log.Warn("skipping an event that cannot be read", "bytes", len(data), "error", err)
		}
		data = data[:0]
	}
}
