package handlers

import (
	"io"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/api"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/access/audit"
)

// refusalCodes are the statuses that the audit trail counts as a refusal.
var refusalCodes = map[int]api.Code{http.StatusUnauthorized: api.Unauthenticated, http.StatusForbidden: api.Forbidden}

// recorder keeps the status, and records a refusal by either dialect before the client hears of it.
type recorder struct {
	http.ResponseWriter
	request *http.Request
	trail   *audit.Trail
	status  int
}

func (w *recorder) WriteHeader(status int) {
	w.status = status
	if code, refused := refusalCodes[status]; refused && !v1.AsksIfLoggedIn(w.request) {
		w.trail.RecordRefusal(w.request.Context(), routeOf(w.request), code)
	}
	if status == http.StatusRequestEntityTooLarge {
		closeGently(w.ResponseWriter)
	}
	w.ResponseWriter.WriteHeader(status)
}

// closeGently keeps a client that is still sending from getting a reset in place of its answer. net/http does that
// once a MaxBytesReader overflows on its own writer, which the dialects' readers cannot reach through the recorder.
func closeGently(w http.ResponseWriter) {
	_, _ = io.Copy(io.Discard, http.MaxBytesReader(w, io.NopCloser(strings.NewReader("x")), 0))
}

// Unwrap lets streams and websockets reach the connection.
func (w *recorder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// routeOf names a request. Outside /api/v1 only the first word of the path is kept, as the rest can be a token.
func routeOf(r *http.Request) string {
	path := r.URL.Path
	if !strings.HasPrefix(path, v1.Prefix+"/") {
		first, _, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
		path = "/" + first[:min(len(first), 16)]
	}
	return r.Method[:min(len(r.Method), 16)] + " " + path[:min(len(path), 200)]
}
