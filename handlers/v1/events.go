package v1

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/handlers/sse"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events"
)

// Events serves the event stream.
type Events struct {
	Streams *events.Service
	Logins  *auth.Service
	// Serving ends when the server stops, and with it the streams.
	Serving context.Context
}

// Routes lists the operations.
func (h Events) Routes() []Route {
	return []Route{{http.MethodGet, "/events", h.stream}}
}

// @ID			streamEvents
// @Summary		Follow events
// @Description	Sends server-sent events until the login ends or saltgate stops. Each is named by its type, and its data is an Event.
// @Description	The caller hears what their present rights allow. Different filters combine, and one that is repeated takes any of its values.
// @Description	A `gap` event says that events may be missing. A comment with an id comes after 15 seconds of silence.
// @Tags		events
// @Produce		text/event-stream
// @Param		type			query		[]string	false	"Events of this type"	Enums(job_started, job_return, job_ended, key, minion, file_changed, raw, gap)
// @Param		tag				query		[]string	false	"Raw events whose tag fits this glob"
// @Param		jid				query		[]string	false	"Events of this job"
// @Param		minion			query		[]string	false	"Events from or about this minion, and the start and end of its jobs"
// @Param		last_event_id	query		string		false	"Resume after this id. The header Last-Event-ID says the same and wins, as a browser sends it on reconnecting to the same URL"
// @Success		200				{object}	api.Event
// @Router		/events [get]
func (h Events) stream(c echo.Context) error {
	q := readQuery(c)
	given := func(name string) []string {
		return slices.DeleteFunc(q.Values[name], func(v string) bool { return v == "" })
	}
	ctx, cancel := h.Logins.WhileValid(c.Request().Context(), caller(c))
	defer cancel()
	stop := context.AfterFunc(h.Serving, cancel)
	defer stop()
	filter := events.Filter{Types: given("type"), Tags: given("tag"), JIDs: given("jid"), Minions: given("minion")}
	lastID := cmp.Or(c.Request().Header.Get("Last-Event-ID"), q.Get("last_event_id"))
	feed, err := h.Streams.Feed(ctx, caller(c), filter, lastID)
	if err != nil {
		return err
	}
	defer feed.Close()
	out := sse.Start(ctx, c.Response(), "text/event-stream")
	defer out.Close()
	for {
		frames, ended := feed.Next(ctx)
		if ended != nil || !out.Send(frames...) {
			return nil // The client sees the connection close, and resumes from its last event id.
		}
	}
}
