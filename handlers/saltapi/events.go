package saltapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// sendTimeout is how long a listener may leave a message unread before its stream is ended.
const sendTimeout = 30 * time.Second

// whileOpen gives a context that ends when the client goes, its login ends or the server stops.
func (h *Handler) whileOpen(r *request) (context.Context, context.CancelFunc) {
	ctx, cancel := h.logins.WhileValid(r.Context(), r.caller)
	stop := context.AfterFunc(h.serving, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func eventJSON(e *netapi.Event) []byte {
	return appendJSON(nil, value.NewMap("data", e.Data, "tag", e.Tag))
}

// oneLine keeps a tag, which any minion can choose, from passing for further lines of the stream.
var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// events sends server-sent events. They have no name, as SaltGUI hears no others.
func (h *Handler) events(r *request) error {
	if err := h.admitToStream(r); err != nil {
		return err
	}
	ctx, done := h.whileOpen(r)
	defer done()
	stream := h.salt.Watch(r.caller)
	defer stream.Close()

	header := r.out.Header()
	header.Set("Content-Type", "text/event-stream;charset=utf-8")
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(r.out.Writer)
	send := func(text []byte) bool {
		_ = control.SetWriteDeadline(time.Now().Add(sendTimeout))
		defer func() { _ = control.SetWriteDeadline(time.Time{}) }() // HTTP/2 would end an idle stream at it.
		_, err := r.out.Write(text)
		return err == nil && control.Flush() == nil
	}
	text := []byte("retry: 400\n")
	for send(text) && r.Method == http.MethodGet {
		events, err := stream.Next(ctx)
		if err != nil {
			break
		}
		text = nil
		for _, e := range events {
			text = append(text, "tag: "+oneLine.Replace(strings.ToValidUTF8(e.Tag, "\ufffd"))+"\ndata: "...)
			text = append(append(text, e.Encoded(eventJSON)...), "\n\n"...)
		}
	}
	return nil
}
