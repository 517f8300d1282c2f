package guard

import (
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/platform/readbudget"
)

// writePiece is how much of an answer counts as progress.
const writePiece = 256 << 10

var errTooSlow = errors.New("the client takes a large answer too slowly, and others are waiting")

// guardedWriter gives each write a deadline, unless the handler sets its own, as a stream does.
type guardedWriter struct {
	http.ResponseWriter
	request     *http.Request
	control     *http.ResponseController
	ownDeadline atomic.Bool
}

func (w *guardedWriter) Write(p []byte) (written int, err error) {
	if len(p) == 0 {
		return w.ResponseWriter.Write(p)
	}
	defer w.extendDeadline(0)
	for piece := range slices.Chunk(p, writePiece) {
		if readbudget.Overdue(w.request.Context()) {
			return written, errTooSlow
		}
		w.extendDeadline(stallTimeout)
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
	w.extendDeadline(stallTimeout)
	defer w.extendDeadline(0)
	return w.control.Flush()
}

func (w *guardedWriter) SetWriteDeadline(deadline time.Time) error {
	w.ownDeadline.Store(true)
	return w.control.SetWriteDeadline(deadline)
}

func (w *guardedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// extendDeadline gives the client d from now to read. 0 lifts the deadline, which must be done after each write:
// HTTP/2 would end an answer at the deadline even while nothing is being written.
func (w *guardedWriter) extendDeadline(d time.Duration) {
	var deadline time.Time
	if d > 0 {
		deadline = time.Now().Add(d)
	}
	if !w.ownDeadline.Load() {
		_ = w.control.SetWriteDeadline(deadline) // It fails only on a connection that has gone.
	}
}
