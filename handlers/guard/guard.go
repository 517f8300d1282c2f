// Package guard keeps clients that stall, or that send much at once, from holding memory and connections without end.
// Both dialects read their bodies through it. It depends on api and readbudget.
package guard

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/readbudget"
)

const (
	// stallTimeout is how long a client may send nothing of its body, or take nothing of its answer.
	stallTimeout = 30 * time.Second
	// bodyTimeout is how long a whole body may take.
	bodyTimeout = 2 * time.Minute
	// budgetWait is how long a request waits for its share of a budget.
	budgetWait = 10 * time.Second
)

// budgets are the semaphores that large requests share. Logged-in users have their own, so that anonymous requests
// cannot keep them waiting.
type budgets struct{ bytes, values, decoder *semaphore.Weighted }

func newBudgets() *budgets {
	return &budgets{
		bytes:   semaphore.NewWeighted(bodyBudget),
		values:  semaphore.NewWeighted(valueBudget),
		decoder: semaphore.NewWeighted(1),
	}
}

// Wrap guards each request to next. The server's own timeouts cannot, as they would also end streams and long jobs.
func Wrap(next http.Handler) http.Handler {
	anonymous, users := newBudgets(), newBudgets()
	reads := readbudget.New()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(reads.Begin(r.Context()))
		defer readbudget.Release(r.Context())
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			body := &guardedBody{
				ReadCloser: r.Body, request: r, control: control, budgets: anonymous,
				userBudgets: users, deadline: time.Now().Add(bodyTimeout),
			}
			body.extendDeadline() // net/http itself reads a body that the handler leaves.
			defer body.release()
			r.Body = body
		}
		out := &guardedWriter{ResponseWriter: w, request: r, control: control}
		defer out.extendDeadline(stallTimeout) // net/http sends what is left in its buffer.
		next.ServeHTTP(out, r)
	})
}

func acquire(ctx context.Context, budget *semaphore.Weighted, share int64) error {
	ctx, cancel := context.WithTimeout(ctx, budgetWait)
	defer cancel()
	if budget.Acquire(ctx, share) != nil {
		return api.RateLimited.Errorf("too many large requests are under way; try again shortly")
	}
	return nil
}
