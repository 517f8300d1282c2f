package handlers

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
)

const (
	// stallTimeout is how long a client may send nothing of its body, or take nothing of its answer.
	stallTimeout = 30 * time.Second
	// bodyTimeout is how long a whole body may take.
	bodyTimeout = 2 * time.Minute
	// writePiece is how much of an answer counts as progress.
	writePiece = 256 << 10

	// Requests whose bodies are above largeBody share bodyBudget, since a parsed body takes many times its size.
	// One of unknown length counts as half of it while it is read. A request waits budgetWait for its share.
	largeBody  = 64 << 10
	bodyBudget = 32 << 20
	budgetWait = 10 * time.Second
)

// guardStalls keeps clients that stall, or that send much at once, from holding memory and connections without end.
// The server's own timeouts cannot, as they would also end streams and long jobs.
// It replaces the request's body, so it must be given a copy of the server's request.
func guardStalls(next http.Handler) http.Handler {
	budget := semaphore.NewWeighted(bodyBudget)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			body := &guardedBody{ReadCloser: r.Body, request: r, control: control, budget: budget, due: time.Now().Add(bodyTimeout)}
			body.renew() // net/http itself reads a body that the handler leaves.
			defer body.keep(0)
			r.Body = body
		}
		out := &guardedWriter{ResponseWriter: w, control: control}
		defer out.allow(stallTimeout) // net/http sends what is left in its buffer.
		next.ServeHTTP(out, r)
	})
}

type guardedBody struct {
	io.ReadCloser
	request *http.Request
	control *http.ResponseController
	due     time.Time

	budget      *semaphore.Weighted
	read, share int64
}

func (b *guardedBody) Read(p []byte) (int, error) {
	if b.read > largeBody && b.share == 0 {
		if err := b.takeShare(); err != nil {
			return 0, err
		}
		b.renew()
	}
	n, err := b.ReadCloser.Read(p)
	// At the body's end net/http lifts the deadline, and a new one would cancel the request.
	if b.read += int64(n); err == nil {
		b.renew()
	} else {
		b.keep(b.read)
	}
	return n, err
}

func (b *guardedBody) renew() {
	_ = b.control.SetReadDeadline(time.Now().Add(min(stallTimeout, time.Until(b.due)))) // It fails only on a connection that has gone.
}

func (b *guardedBody) takeShare() error {
	share := min(b.request.ContentLength, bodyBudget)
	if share < 0 {
		share = bodyBudget / 2
	}
	ctx, cancel := context.WithTimeout(b.request.Context(), budgetWait)
	defer cancel()
	if b.budget.Acquire(ctx, share) != nil {
		return api.RateLimited.Errorf("too many large requests are under way; try again shortly")
	}
	b.share = share
	return nil
}

// keep gives back the share beyond so many bytes.
func (b *guardedBody) keep(bytes int64) {
	if b.share > bytes {
		b.budget.Release(b.share - bytes)
		b.share = bytes
	}
}

// guardedWriter gives each write a deadline, unless the handler sets its own, as a stream does.
type guardedWriter struct {
	http.ResponseWriter
	control     *http.ResponseController
	ownDeadline atomic.Bool
}

func (w *guardedWriter) Write(p []byte) (written int, err error) {
	if len(p) == 0 {
		return w.ResponseWriter.Write(p)
	}
	defer w.allow(0)
	for piece := range slices.Chunk(p, writePiece) {
		w.allow(stallTimeout)
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError, SetWriteDeadline and Unwrap are what http.ResponseController looks for.
func (w *guardedWriter) FlushError() error {
	w.allow(stallTimeout)
	defer w.allow(0)
	return w.control.Flush()
}

func (w *guardedWriter) SetWriteDeadline(deadline time.Time) error {
	w.ownDeadline.Store(true)
	return w.control.SetWriteDeadline(deadline)
}

func (w *guardedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// allow sets the deadline, or lifts it for 0: HTTP/2 would end an answer at it even between two writes.
func (w *guardedWriter) allow(d time.Duration) {
	var deadline time.Time
	if d > 0 {
		deadline = time.Now().Add(d)
	}
	if !w.ownDeadline.Load() {
		_ = w.control.SetWriteDeadline(deadline) // It fails only on a connection that has gone.
	}
}
