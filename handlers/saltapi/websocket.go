package saltapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/saltgate/saltgate/handlers/sse"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/normalize/value"
)

// greeting is what a client sends to start the events.
const greeting = "websocket client ready"

// socketDialect is what tells rest_cherrypy's websocket from rest_tornado's.
type socketDialect struct {
	// receipt, if not empty, answers every message from the client.
	receipt string
	frames  func(context.Context, *events.Event) [][]byte
}

func (h *Handler) cherryPySocket(r *request) error {
	if err := h.admitToStream(r); err != nil {
		return err
	}
	dialect := socketDialect{"server received message", func(_ context.Context, e *events.Event) [][]byte {
		return [][]byte{[]byte("data: " + string(e.Encoded(eventJSON)) + "\n\n")}
	}}
	if r.params.Has("format_events") {
		summary := h.salt.NewEventSummary(r.caller)
		dialect.frames = func(ctx context.Context, e *events.Event) (frames [][]byte) {
			for _, update := range summary.Apply(ctx, e) {
				frames = append(frames, value.SpacedJSON(update))
			}
			return frames
		}
	}
	return h.socket(r, dialect)
}

func (h *Handler) tornadoSocket(r *request) error {
	if err := h.admitToStream(r); err != nil {
		return err
	}
	return h.socket(r, socketDialect{frames: func(_ context.Context, e *events.Event) [][]byte {
		return [][]byte{e.Encoded(eventJSON)}
	}})
}

func (h *Handler) socket(r *request, dialect socketDialect) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		const message = "This address is a websocket, and the request has no Upgrade header for one"
		return refusal(http.StatusBadRequest, message)
	}
	// The origin has been checked where a cookie is the credential; a page that knows the token needs no check.
	conn, err := websocket.Accept(r.out, r.Request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return &page{http.StatusBadRequest, "The websocket handshake failed", err}
	}
	defer conn.Close(websocket.StatusGoingAway, "the stream has ended")
	ctx, done := h.whileOpen(r)
	defer done()
	s := socket{conn, dialect}
	if !s.awaitGreeting(ctx) {
		return nil
	}
	// The receipt tells the client that it will miss nothing, so it comes after the subscription.
	bus := h.streams.Raw(r.caller)
	defer bus.Close()
	s.acknowledge(ctx)
	go func() {
		defer done()
		for s.awaitGreeting(ctx) {
			s.acknowledge(ctx)
		}
	}()
	s.relay(ctx, bus)
	return nil
}

type socket struct {
	conn *websocket.Conn
	socketDialect
}

// send closes the connection when it fails, which ends the reading and with it the stream.
func (s socket) send(ctx context.Context, frame []byte) {
	ctx, cancel := context.WithTimeout(ctx, sse.SendTimeout)
	defer cancel()
	if s.conn.Write(ctx, websocket.MessageText, frame) != nil {
		_ = s.conn.CloseNow()
	}
}

func (s socket) acknowledge(ctx context.Context) {
	if s.receipt != "" {
		s.send(ctx, []byte(s.receipt))
	}
}

// awaitGreeting acknowledges all other messages. It is false when the connection ends first.
func (s socket) awaitGreeting(ctx context.Context) bool {
	for {
		_, message, err := s.conn.Read(ctx)
		if err != nil || string(message) == greeting {
			return err == nil
		}
		s.acknowledge(ctx)
	}
}

func (s socket) relay(ctx context.Context, bus *events.Raw) {
	for {
		batch, err := bus.Next(ctx)
		if err != nil {
			return
		}
		for _, e := range batch {
			for _, frame := range s.frames(ctx, e) {
				s.send(ctx, frame)
			}
		}
	}
}
