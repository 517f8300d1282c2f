package guard

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
)

// Requests whose bodies are above largeBody share bodyBudget until they end.
// One of unknown length counts as half of it while it is read.
const (
	largeBody  = 64 << 10
	bodyBudget = 32 << 20
)

// ReadBody reads a whole body, and must come before any other use of the request's budgets.
// It fails with api.TooLarge past the limit, and else with api.RateLimited or api.InvalidRequest.
func ReadBody(r *http.Request, limit int64, loggedIn bool) ([]byte, error) {
	if b, guarded := r.Body.(*guardedBody); guarded && loggedIn {
		b.budgets = b.userBudgets
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, api.TooLarge.Errorf("the body is larger than %d KiB", limit>>10)
	}
	if err != nil && !errors.Is(err, api.RateLimited) {
		return nil, api.InvalidRequest.Errorf("the body did not arrive whole: %w", err)
	}
	return body, err
}

type guardedBody struct {
	io.ReadCloser
	request  *http.Request
	control  *http.ResponseController
	deadline time.Time

	// budgets are those that the request is charged to: the anonymous ones, until ReadBody switches to userBudgets.
	budgets, userBudgets *budgets
	// read counts the bytes read so far, and share those acquired from budgets.bytes.
	read, share int64
	// values counts the values decoded so far, and valueShare those acquired from budgets.values.
	values, valueShare int64
}

func (b *guardedBody) Read(p []byte) (int, error) {
	if b.read > largeBody && b.share == 0 {
		if err := b.takeShare(); err != nil {
			return 0, err
		}
		b.extendDeadline()
	}
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	// At the body's end net/http lifts the deadline, and a new one would cancel the request.
	if err == nil {
		b.extendDeadline()
	} else {
		b.shrinkShare(b.read)
	}
	return n, err
}

func (b *guardedBody) extendDeadline() {
	wait := min(stallTimeout, time.Until(b.deadline))
	_ = b.control.SetReadDeadline(time.Now().Add(wait)) // It fails only on a connection that has gone.
}

func (b *guardedBody) takeShare() error {
	share := min(b.request.ContentLength, bodyBudget)
	if share < 0 {
		share = bodyBudget / 2
	}
	if err := acquire(b.request.Context(), b.budgets.bytes, share); err != nil {
		return err
	}
	b.share = share
	return nil
}

// shrinkShare gives back the share beyond so many bytes.
func (b *guardedBody) shrinkShare(bytes int64) {
	if b.share > bytes {
		b.budgets.bytes.Release(b.share - bytes)
		b.share = bytes
	}
}

func (b *guardedBody) release() {
	b.shrinkShare(0)
	b.releaseValues()
}
