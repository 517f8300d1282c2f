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
}

func newEndpoint(name, url string, pid func() int) *endpoint {
	return &endpoint{
		Header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}},
		name:   name, url: url, pid: pid,
		client: &http.Client{
			Timeout:   10 * time.Minute,
			Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true},
		},
	}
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
	answer := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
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
	answer, err := e.do(ctx, method, path, body)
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
	call := func(ctx context.Context) ([]byte, error) { return e.do(ctx, method, path, body) }
	return side{Name: e.name, PID: e.pid(), Call: call, Check: check}
}

// contains is a check that an answer holds each of the texts.
func contains(texts ...string) func([]byte) error {
	return func(answer []byte) error {
		for _, text := range texts {
			if !bytes.Contains(answer, []byte(text)) {
				return fmt.Errorf("the answer lacks %s", text)
			}
		}
		return nil
	}
}

// decoded is a check that reads a JSON answer as a T and asks right about it.
func decoded[T any](right func(T) bool) func([]byte) error {
	return func(answer []byte) error {
		var value T
		if err := json.Unmarshal(answer, &value); err != nil {
			return err
		}
		if !right(value) {
			return errWrongAnswer
		}
		return nil
	}
}
