package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/readbudget"
)

// writeBodies stores a job with a return of each size, and gives its Seq and the bodies in the order of their minions.
func writeBodies(t *testing.T, x *Index, sizes ...int) (seq int64, bodies [][]byte) {
	t.Helper()
	change := Change{JID: "1", Started: epoch, Body: []byte{1}}
	for i, size := range sizes {
		body := bytes.Repeat([]byte{byte('a' + i)}, size)
		bodies = append(bodies, body)
		r := Return{Minion: fmt.Sprint("m", i), Status: api.ReturnSucceeded, Body: body}
		change.Returns = append(change.Returns, r)
	}
	check(t, x.Write(t.Context(), []Change{change}))
	return epoch.UnixNano(), bodies
}

func TestPagesHoldEachBodyWhole(t *testing.T) { onBoth(t, pagesHoldEachBodyWhole) }

func pagesHoldEachBodyWhole(t *testing.T, x *Index) {
	const free = readbudget.Free
	seq, bodies := writeBodies(t, x, 10, free-10, 1, 2*free, 5000, readbudget.Large+1, 10)
	for _, c := range []struct{ limit, maxBytes, pages int }{
		{0, math.MaxInt, 1}, {7, math.MaxInt, 1}, {2, math.MaxInt, 4}, {1, math.MaxInt, 7}, {0, 2 * free, 3}, {0, 5, 6},
	} {
		var got [][]byte
		choice, pages := Choice{Limit: c.limit}, 0
		for more := true; more; pages++ {
			page, err := x.ReturnPage(readbudget.New().Begin(t.Context()), seq, choice, c.maxBytes)
			check(t, err)
			for _, r := range page.Returns {
				got = append(got, r.Body)
				choice.After = r.Minion
			}
			more = page.More
		}
		if pages != c.pages || !slices.EqualFunc(got, bodies, bytes.Equal) {
			t.Errorf("%+v gave %d pages with %d bodies, or a wrong body", c, pages, len(got))
		}
	}
}

func TestOnlyLargeReadsWaitForTheBudget(t *testing.T) { onBoth(t, onlyLargeReadsWaitForTheBudget) }

func onlyLargeReadsWaitForTheBudget(t *testing.T, x *Index) {
	seq, bodies := writeBodies(t, x, 10, readbudget.Large+1)
	budget := readbudget.New()
	other := budget.Begin(t.Context())
	check(t, readbudget.Reserve(other, readbudget.All))

	_, err := x.BudgetedReturn(budget.Begin(t.Context()), seq, "m0")
	check(t, err)
	_, err = x.ReturnPage(budget.Begin(t.Context()), seq, Choice{Limit: 1}, math.MaxInt)
	check(t, err)

	// Only the client gives up, so that the error cannot be that of a slow query.
	client, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	impatient := context.WithoutCancel(budget.Begin(client))
	if _, err := x.BudgetedReturn(impatient, seq, "m1"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a large return did not wait: %v", err)
	}
	if _, err := x.ReturnPage(impatient, seq, Choice{}, math.MaxInt); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a large page did not wait: %v", err)
	}

	readbudget.Release(other)
	large, err := x.BudgetedReturn(budget.Begin(t.Context()), seq, "m1")
	check(t, err)
	if !bytes.Equal(large.Body, bodies[1]) {
		t.Errorf("the large return has %d bytes", len(large.Body))
	}
}
