package integration_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi"
)

// listener reads /api/v1/events as a browser does, and holds each event to the OpenAPI document.
type listener struct {
	t      *testing.T
	body   io.ReadCloser
	lines  *bufio.Reader
	schema *openapi3.Schema
	// lastID is what a browser would resume from, and text is all that has been read.
	lastID, text string
}

func listenTo(t *testing.T, g *lab.Gateway, c *lab.Client, query string, lastID ...string) *listener {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.URL+"/api/v1/events?"+query, nil)
	lab.Check(t, err)
	request.Header["Last-Event-Id"] = lastID
	response, err := c.HTTP.Do(request) //nolint:bodyclose // The context's end does.
	lab.Check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("listening with %q: %s", query, response.Status)
	}
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	return &listener{
		t: t, body: response.Body, lines: bufio.NewReader(response.Body),
		schema: document.Components.Schemas["Event"].Value,
	}
}

// block reads up to a blank line.
func (l *listener) block() (map[string]string, error) {
	fields := map[string]string{}
	for {
		line, err := l.lines.ReadString('\n')
		l.text += line
		if err != nil || line == "\n" {
			return fields, err
		}
		name, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		fields[name] = text
		if name == "id" {
			l.lastID = text
		}
	}
}

func (l *listener) next() (e api.Event) {
	l.t.Helper()
	for {
		fields, err := l.block()
		if err != nil {
			l.t.Fatalf("%v, after:\n%s", err, l.text[max(0, len(l.text)-3000):])
		}
		if data := []byte(fields["data"]); len(data) > 0 {
			var plain any
			lab.Check(l.t, json.Unmarshal(data, &e))
			lab.Check(l.t, json.Unmarshal(data, &plain))
			lab.Check(l.t, l.schema.VisitJSON(plain))
			if e.ID != fields["id"] || string(e.Type) != fields["event"] {
				l.t.Errorf("the fields disagree: %q", fields)
			}
			return e
		}
	}
}

// until reads up to the first event whose JSON holds every one of some texts.
func (l *listener) until(texts ...string) {
	l.t.Helper()
	for {
		start := len(l.text)
		l.next()
		found := true
		for _, text := range texts {
			found = found && strings.Contains(l.text[start:], text)
		}
		if found {
			return
		}
	}
}

// expect reads one event for each line, which is its type and what sets it apart.
func (l *listener) expect(lines ...string) {
	l.t.Helper()
	for _, want := range lines {
		e := l.next()
		got := string(e.Type) + " " + orZero(e.Minion) + " " + orZero(e.Tag) +
			string(e.Key) + string(e.Activity) + string(e.Gap)
		switch {
		case e.Job != nil:
			got += orZero(e.Job.Fun) + " " + string(e.Job.Status)
		case e.Return != nil:
			got += string(e.Return.Status)
		case e.File != nil:
			got += e.File.Path + " " + string(e.File.Action) + " " + orZero(e.File.ETag)
		}
		if got = strings.Join(strings.Fields(got), " "); got != want {
			l.t.Fatalf("heard %q, want %q", got, want)
		}
	}
}

func (l *listener) expectEnd() {
	l.t.Helper()
	if _, err := io.Copy(io.Discard, l.lines); err != nil {
		l.t.Errorf("the stream did not end in good order: %v", err)
	}
}
