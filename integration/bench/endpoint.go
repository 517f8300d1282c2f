package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// endpoint is an HTTP server under measurement. Connections are kept alive, and
// nothing is compressed.
type endpoint struct {
	// Header goes with every request.
	Header http.Header

	name, url string
	pid       func() int
	client    *http.Client
	covered   *coverage
}

func newEndpoint(name, url string, pid func() int) *endpoint {
	return &endpoint{
		Header: jsonHeader(), name: name, url: url, pid: pid, covered: &coverage{},
		client: &http.Client{
			Timeout:   10 * time.Minute,
			Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true},
		},
	}
}

func jsonHeader() http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
}

// anonymous gives the endpoint without its login, on the same connections.
func (e *endpoint) anonymous() *endpoint {
	other := *e
	other.Header = jsonHeader()
	return &other
}

// newSession gives the endpoint with a login of its own, by salt-api's route.
func (e *endpoint) newSession(ctx context.Context) (*endpoint, error) {
	session := e.anonymous()
	var login struct{ Return [1]struct{ Token string } }
	if err := session.decode(ctx, http.MethodPost, "/login", adminLogin, &login); err != nil {
		return nil, err
	}
	session.Header.Set("X-Auth-Token", login.Return[0].Token)
	return session, nil
}

// do sends one request and returns the body. A status of 400 or more is an error.
func (e *endpoint) do(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = e.Header
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 64<<20)+bytes.MinRead))
	if _, err := io.Copy(answer, response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s answered %s %s with %s: %.300s", e.name, method, path, response.Status, answer)
	}
	return answer.Bytes(), nil
}

// decode sends one request and reads its JSON answer.
func (e *endpoint) decode(ctx context.Context, method, path, body string, into any) error {
	return decodeFrom(ctx, e.calling(method, path, body), into)
}

func decodeFrom(ctx context.Context, ask call, into any) error {
	answer, err := ask(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

// get is the side of a case that repeats one GET.
func (e *endpoint) get(path string, check func([]byte) error) side {
	return e.repeat(http.MethodGet, path, "", check)
}

// post is the side of a case that repeats one POST.
func (e *endpoint) post(path, body string, check func([]byte) error) side {
	return e.repeat(http.MethodPost, path, body, check)
}

func (e *endpoint) repeat(method, path, body string, check func([]byte) error) side {
	return e.custom(method, path, check, e.calling(method, path, body))
}

func (e *endpoint) calling(method, path, body string) call {
	return func(ctx context.Context) ([]byte, error) { return e.do(ctx, method, path, body) }
}

// custom is a side that uses a route in a way of its own. That of a nil endpoint is left out of its case.
func (e *endpoint) custom(method, path string, check func([]byte) error, timed call) side {
	if e == nil {
		return side{}
	}
	e.covered.add(method, path)
	return side{Name: e.name, PID: e.pid(), Call: timed, Check: check}
}

// prepared is a side each of whose calls needs something made for it.
func (e *endpoint) prepared(
	method, path string, check func([]byte) error, prepare func(context.Context) (call, error),
) side {
	s := e.custom(method, path, check, nil)
	s.Prepare = prepare
	return s
}
