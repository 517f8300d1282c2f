package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/normalize/value"
)

// hearHook opens a stream of e, sends a webhook to hooks, and ends when that is heard.
func hearHook(e, hooks *endpoint, path string) side {
	hear := hearOnSocket
	if strings.HasPrefix(path, "/events") {
		hear = hearAsEvent
	}
	return e.custom(http.MethodGet, path, contains("build-7"), func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url+path, nil)
		if err != nil {
			return nil, err
		}
		request.Header = e.Header.Clone()
		request.Header.Set("Accept", "*/*")
		hook := "/hook/" + rand.Text()
		return hear(request, "salt/netapi"+hook, func() { go fireUntilDone(ctx, hooks, hook) })
	})
}

func hearAsEvent(request *http.Request, tag string, opened func()) ([]byte, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	opened()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte("data: ")) && bytes.Contains(lines.Bytes(), []byte(tag)) {
			return lines.Bytes(), nil
		}
	}
	return nil, errors.Join(errors.New("the stream ended, with the status "+response.Status), lines.Err())
}

func hearOnSocket(request *http.Request, tag string, opened func()) ([]byte, error) {
	stream, err := contract.OpenSocket(request)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	opened()
	for stream.Next != nil {
		if event, err := stream.Next(); err != nil || event.Text("tag") == tag {
			return value.JSON(event), err
		}
	}
	return nil, errWrongAnswer
}

// fireUntilDone repeats a webhook, as salt-api opens a stream before it has joined the bus.
func fireUntilDone(ctx context.Context, e *endpoint, hook string) {
	for ctx.Err() == nil {
		// A call that fails is not heard, which fails the case. Cancelling one would cost its connection.
		_, _ = e.do(context.WithoutCancel(ctx), http.MethodPost, hook, `{"name": "build-7"}`)
		time.Sleep(50 * time.Millisecond)
	}
}
