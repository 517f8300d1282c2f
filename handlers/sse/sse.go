// Package sse writes a stream of server-sent events, for both dialects. It knows nothing of what they say.
package sse

import (
	"bufio"
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// SendTimeout is how long a listener may leave a message unread before its stream is ended.
	SendTimeout = 30 * time.Second
	// closeTimeout is how long a write may still take once the stream is over.
	closeTimeout = time.Second
)

// buffers gather a burst into few writes, where the server's own would make one for each 4 KiB.
// An idle stream holds none.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

// Writer is one response. One goroutine at a time may use it.
type Writer struct {
	out     http.ResponseWriter
	control *http.ResponseController
	stop    func() bool

	// mu guards over and the connection's deadline.
	mu   sync.Mutex
	over bool
}

// Start sets a stream's headers. When ctx ends, a listener that has stopped reading no longer holds Send up.
// The caller must Close the writer before its handler returns.
func Start(ctx context.Context, out http.ResponseWriter, contentType string) *Writer {
	out.Header().Set("Content-Type", contentType)
	out.Header().Set("Cache-Control", "no-cache")
	out.Header().Set("X-Accel-Buffering", "no")
	w := &Writer{out: out, control: http.NewResponseController(out)}
	w.stop = context.AfterFunc(ctx, w.end)
	return w
}

// Send writes and flushes, and reports whether the listener is still there.
func (w *Writer) Send(parts ...[]byte) bool {
	w.setDeadline(time.Now().Add(SendTimeout), false)
	defer w.setDeadline(time.Time{}, false) // HTTP/2 would end an idle stream at it.
	buffer, _ := buffers.Get().(*bufio.Writer)
	defer buffers.Put(buffer)
	buffer.Reset(w.out)
	defer buffer.Reset(nil)
	for _, part := range parts {
		_, _ = buffer.Write(part) // Flush gives any error.
	}
	return buffer.Flush() == nil && w.control.Flush() == nil
}

// Close ends the stream.
func (w *Writer) Close() {
	w.stop()
	w.end()
}

func (w *Writer) end() { w.setDeadline(time.Now().Add(closeTimeout), true) }

func (w *Writer) setDeadline(deadline time.Time, last bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over {
		_ = w.control.SetWriteDeadline(deadline) // It fails only on a connection that has gone.
		w.over = last
	}
}
