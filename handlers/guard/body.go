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
		b.budgets = b.users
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
	request *http.Request
	control *http.ResponseController
	due     time.Time

	// budgets are those that the request is charged to: the strangers', until its sender is known to be one of the users.
	budgets, users *budgets
	// share and valueShare are the parts of the bytes read, and of the values counted, that the budgets are charged with.
	read, share        int64
	values, valueShare int64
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
	b.read += int64(n)
	if err == nil {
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
	if err := acquire(b.request.Context(), b.budgets.bytes, share); err != nil {
		return err
	}
	b.share = share
	return nil
}

// keep gives back the share beyond so many bytes.
func (b *guardedBody) keep(bytes int64) {
	if b.share > bytes {
		b.budgets.bytes.Release(b.share - bytes)
		b.share = bytes
	}
}

func (b *guardedBody) release() {
	b.keep(0)
	b.releaseValues()
}
