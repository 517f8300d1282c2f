package index

import (
	"context"

	"github.com/saltgate/saltgate/internal/platform/readbudget"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// BudgetedReturn is like Return, but before it loads a large body it waits for the request's share of the read budget.
func (x *Index) BudgetedReturn(ctx context.Context, seq int64, minion string) (Return, error) {
	q := selectReturns(boundedColumns, seq, readbudget.Free)
	q.add(` AND minion = ?`, clip(minion))
	r, err := store.One(ctx, x.db, scanReturn, q.text.String(), q.args...)
	if err != nil || r.Size <= readbudget.Free {
		return r, err
	}
	if err := readbudget.Reserve(ctx, r.Size); err != nil {
		return Return{}, err
	}
	return x.Return(ctx, seq, minion)
}

// ReturnPage is some returns of a job, with their bodies.
type ReturnPage struct {
	Returns []Return
	// More says that further returns follow.
	More bool
	// bytes is the size of the bodies.
	bytes int
}

// ReturnPage gives up to c.Limit of the chosen returns, or all if that is 0. It ends early once it holds over maxBytes.
// Before it loads many bytes, it waits for the request's share of the read budget.
func (x *Index) ReturnPage(ctx context.Context, seq int64, c Choice, maxBytes int) (ReturnPage, error) {
	allowed := readbudget.Free
	for {
		page, err := x.tryPage(ctx, seq, c, maxBytes, allowed)
		if err != nil || page.bytes <= allowed {
			return page, err
		}
		// No query is open here, so a request that waits holds no connection.
		allowed = page.bytes + page.bytes/4 // Returns may arrive meanwhile.
		if err := readbudget.Reserve(ctx, page.bytes); err != nil {
			return ReturnPage{}, err
		}
	}
}

// tryPage loads bodies until it has the allowed bytes, and only the sizes of the rest.
// So a page with more bytes than allowed may lack bodies, and tells only how much to reserve.
func (x *Index) tryPage(ctx context.Context, seq int64, c Choice, maxBytes, allowed int) (ReturnPage, error) {
	var page ReturnPage
	limit := c.Limit
	if limit > 0 {
		c.Limit++ // One more row tells whether the page is the last.
	}
	add := func(r Return) bool {
		if limit > 0 && len(page.Returns) == limit || page.bytes > maxBytes {
			page.More = true
			return false
		}
		page.Returns = append(page.Returns, r)
		page.bytes += r.Size
		return true
	}
	loadsMore := func() bool { return page.bytes <= min(allowed, maxBytes) }

	c.maxBody = allowed
	err := x.Returns(ctx, seq, c, func(r Return) bool { return add(r) && loadsMore() })
	if err != nil || loadsMore() {
		return page, err
	}
	c.After = page.Returns[len(page.Returns)-1].Minion
	c.maxBody = noBodies
	err = x.Returns(ctx, seq, c, add)
	return page, err
}
