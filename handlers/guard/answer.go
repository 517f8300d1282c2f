package guard

import (
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// writePiece is how much of an answer counts as progress.
const writePiece = 256 << 10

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
		written += n
		if err != nil {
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
