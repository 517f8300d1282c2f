package faults_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// caller is a login for both dialects. Unlike the lab's client it expects the gateway to go away,
// and may be used from any goroutine. Answers under /api/v1 are still held to the OpenAPI document.
type caller struct {
	*lab.Client
	t   *testing.T
	url string
}

func login(t *testing.T, g *lab.Gateway, user string) caller {
	t.Helper()
	return caller{g.Login(t, user), t, g.URL}
}

// answer is a whole response, or else err.
type answer struct {
	lab.Response
	err error
}

func (a answer) String() string { return fmt.Sprintf("%d %.400q %v", a.Status, a.Body, a.err) }

func (a answer) ok() bool { return a.err == nil && a.Status < http.StatusMultipleChoices }

// decoded gives as much of an answer as fits a type.
func decoded[T any](a answer) (body T) {
	_ = json.Unmarshal(a.Body, &body)
	return body
}

func (a answer) code() api.Code { return decoded[api.Problem](a).Code }

// jid finds the job in an answer of either dialect.
func (a answer) jid() string {
	job := decoded[struct {
		JID    string
		Return []struct{ JID string }
	}](a)
	if len(job.Return) > 0 {
		return job.Return[0].JID
	}
	return job.JID
}

// turnedAway reports whether the answer says that nothing ran, and when to try again.
func (a answer) turnedAway() bool {
	return (a.Status == http.StatusServiceUnavailable || a.Status == http.StatusTooManyRequests) &&
		a.Header.Get("Retry-After") != ""
}

// open sends a request such as "GET /jobs". A header is "Name: value".
func (c caller) open(ctx context.Context, route string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Auth-Token", c.Token)
	for _, header := range headers {
		name, text, _ := strings.Cut(header, ": ")
		request.Header.Set(name, text)
	}
	return c.HTTP.Do(request)
}

func (c caller) send(ctx context.Context, route string, body io.Reader, headers ...string) answer {
	response, err := c.open(ctx, route, body, headers...)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	a := answer{Response: lab.Response{Status: response.StatusCode, Header: response.Header}}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		a.Body, a.err = io.ReadAll(response.Body)
	}
	return a
}

func (c caller) try(route, body string, headers ...string) answer {
	return c.send(c.t.Context(), route, strings.NewReader(body), headers...)
}

// must ends the test unless the request succeeds.
func must[T any](c caller, route, body string) (got T) {
	c.t.Helper()
	a := c.try(route, body)
	if !a.ok() {
		c.t.Fatalf("%s: %v", route, a)
	}
	lab.Check(c.t, json.Unmarshal(a.Body, &got))
	return got
}

// listAll follows the pages of a list, whose path has a query.
func listAll[T any](c caller, path string) (items []T) {
	c.t.Helper()
	for cursor := new(""); cursor != nil; {
		page := must[struct {
			Items []T
			Next  *string `json:"next_cursor"`
		}](c, "GET /api/v1"+path+"&limit=1000&cursor="+url.QueryEscape(*cursor), "")
		items, cursor = append(items, page.Items...), page.Next
	}
	return items
}

// stream is an event stream of either dialect, read in the background.
type stream struct {
	mu    sync.Mutex
	lines []string
}

func (c caller) listen(path string) *stream {
	c.t.Helper()
	response, err := c.open(c.t.Context(), "GET "+path, nil) //nolint:bodyclose // The test's end does.
	lab.Check(c.t, err)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", path, response.Status)
	}
	s := &stream{}
	go func() {
		lines := bufio.NewReader(response.Body)
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			s.mu.Lock()
			s.lines = append(s.lines, line)
			s.mu.Unlock()
		}
	}()
	return s
}

// await waits for a line with the text, and forgets all up to it.
func (s *stream) await(t *testing.T, text string) {
	t.Helper()
	lab.Eventually(t, "a stream to say "+text, func() (found bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for ; len(s.lines) > 0 && !found; s.lines = s.lines[1:] {
			found = strings.Contains(s.lines[0], text)
		}
		return found
	})
}

// unchecked gives the caller without the check against the OpenAPI document, and with a login only for the dialect.
func (c caller) unchecked() caller {
	plain := *c.Client
	plain.HTTP, c.Client = http.DefaultClient, &plain
	return c
}

// metric reads one figure without labels from /metrics.
func (c caller) metric(name string) (figure float64) {
	c.t.Helper()
	a := c.try("GET /metrics", "")
	_, rest, _ := strings.Cut(string(a.Body), "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &figure); err != nil {
		c.t.Fatalf("/metrics lacks %s: %v", name, a)
	}
	return figure
}
