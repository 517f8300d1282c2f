package saltapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/handlers/sse"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// whileOpen gives a context that ends when the client goes, its login ends or the server stops.
func (h *Handler) whileOpen(r *request) (context.Context, context.CancelFunc) {
	ctx, cancel := h.logins.WhileValid(r.Context(), r.caller)
	stop := context.AfterFunc(h.serving, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func eventJSON(e *events.Event) []byte {
	return value.SpacedJSON(value.NewMap("data", netapi.ZonelessStamp(e.Data), "tag", e.Tag))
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
	bus := h.streams.Raw(r.caller)
	defer bus.Close()
	out := sse.Start(ctx, r.out, "text/event-stream;charset=utf-8")
	defer out.Close()
	parts := [][]byte{[]byte("retry: 400\n")}
	for out.Send(parts...) && r.Method == http.MethodGet {
		batch, err := bus.Next(ctx)
		if err != nil {
			break
		}
		parts = nil
		for _, e := range batch {
			tag := oneLine.Replace(strings.ToValidUTF8(e.Tag, "\ufffd"))
			parts = append(parts, []byte("tag: "+tag+"\ndata: "), e.Encoded(eventJSON), []byte("\n\n"))
		}
	}
	return nil
}
