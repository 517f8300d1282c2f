package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// probeEvery is how long a request may be silent before the gateway is asked whether it is alive.
	probeEvery = 10 * time.Second
	// probeTimeout is how long it has to say so.
	probeTimeout = 20 * time.Second
	// maxReadSilence ends a read that is stuck inside a gateway that is alive. A write has no such limit,
	// since a rollout is answered only after its ping, which takes as long as its caller allows.
	maxReadSilence = 15 * time.Minute
)

// ErrSilent means that a request was given up, and may have been carried out.
var ErrSilent = errors.New("the gateway does not answer")

// watchdog gives up requests to a gateway that has frozen. A timeout alone cannot tell that from one at work,
// as on the first listing of a large tree, so it asks for the gateway's health while it waits.
type watchdog struct {
	next      http.RoundTripper
	healthURL string
}

// RoundTrip watches a request until its answer is closed.
func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, end := context.WithCancelCause(request.Context())
	body := &watchedBody{ctx: ctx, end: end}
	go func() { end(w.watch(ctx, &body.heard, request.Method == http.MethodGet)) }()
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer end(nil)
		return nil, body.explain(err)
	}
	body.ReadCloser = response.Body
	response.Body = body
	return response, nil
}

// watch gives the reason to end a request, or nil once it has ended.
func (w watchdog) watch(ctx context.Context, heard *atomic.Bool, isRead bool) error {
	lastHeard := time.Now()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(probeEvery):
		}
		frozen := !heard.Load() && !w.alive(ctx)
		if heard.Swap(false) {
			lastHeard = time.Now()
		} else if silence := time.Since(lastHeard); frozen || isRead && silence >= maxReadSilence {
			return fmt.Errorf("%w: nothing came for %s", ErrSilent, silence.Round(time.Second))
		}
	}
}

// alive takes any status but a server's error for a sign of life, as a proxy may keep the route to itself.
func (w watchdog) alive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe, err := http.NewRequestWithContext(ctx, http.MethodHead, w.healthURL, nil)
	if err != nil {
		return false
	}
	response, err := w.next.RoundTrip(probe)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusInternalServerError
}

type watchedBody struct {
	io.ReadCloser
	ctx   context.Context //nolint:containedctx // It is the request's, which lasts as long as its body.
	end   context.CancelCauseFunc
	heard atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.heard.Store(true)
	return n, b.explain(err)
}

func (b *watchedBody) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}

// explain names the silence where it caused a failure. HTTP/2 would only say that the request was cancelled.
func (b *watchedBody) explain(err error) error {
	if cause := context.Cause(b.ctx); errors.Is(err, context.Canceled) && errors.Is(cause, ErrSilent) {
		return cause
	}
	return err
}
