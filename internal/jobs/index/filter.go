package index

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

// Shapes chooses among the shapes. An empty field allows any value.
type Shapes struct {
	Kind api.JobKind
	// Fun and User are wildcard patterns. A job of several functions needs one that fits.
	Fun, User string
	// Owners are the allowed ones.
	Owners []string
	// Statuses are the allowed ones.
	Statuses []api.JobStatus
	// Hidden allows hidden jobs too.
	Hidden bool
}

// restrict adds the conditions on the table of shapes, which is called s.
func (s Shapes) restrict(q *query) {
	if !s.Hidden {
		q.add(` AND NOT s.hidden`)
	}
	if s.Kind != "" {
		q.add(` AND s.kind = ?`, string(s.Kind))
	}
	if s.User != "" {
		// A name that is not UTF-8 is found only as it is.
		q.add(` AND (s.owner = ? OR LOWER(s.owner) LIKE ? ESCAPE '\')`, s.User, wildcard.Like(s.User))
	}
	if len(s.Owners) > 0 {
		q.add(` AND s.principal IN `)
		addList(q, s.Owners)
	}
	if len(s.Statuses) > 0 {
		q.add(` AND s.status IN `)
		addList(q, s.Statuses)
	}
	if s.Fun != "" {
		q.add(` AND LOWER(',' || s.fun || ',') LIKE ? ESCAPE '\'`, "%,"+wildcard.Like(s.Fun)+",%")
	}
}

// any reports whether every shape is allowed, apart from the hidden ones.
func (s Shapes) any() bool {
	return s.Kind == "" && s.Fun == "" && s.User == "" && len(s.Owners) == 0 && len(s.Statuses) == 0
}

// Filter chooses jobs.
type Filter struct {
	Shapes
	// Minion, if not empty, and all Labels are required.
	Minion string
	Labels []Term
	// MinionPattern takes the place of Minion, as a wildcard pattern. It has no index: jobs are read until enough fit.
	MinionPattern string
	// MinionStatus, if not empty, is the status that the minion must have in the job.
	MinionStatus api.ReturnStatus
	// Since is included and Until is not. Either may be zero.
	Since, Until time.Time
	// Before, if not zero, is the Seq of the previous page's last job.
	Before int64
}

// Page gives the newest jobs that pass the filter.
func (x *Index) Page(ctx context.Context, f Filter, limit int) ([]Row, error) {
	terms, err := x.rarestFirst(ctx, f.terms())
	if err != nil {
		return nil, err
	}
	q := f.query(x.db.Kind(), terms, limit)
	return store.All(ctx, x.db, scanRow, q.text.String(), q.args...)
}

// PageOfAny is Page for the jobs that pass the filter with any one of the minions as its Minion.
func (x *Index) PageOfAny(ctx context.Context, f Filter, minions []string, limit int) ([]Row, error) {
	var all []Row
	for _, minion := range minions {
		f.Minion = minion
		rows, err := x.Page(ctx, f, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	slices.SortFunc(all, newestFirst)
	all = slices.CompactFunc(all, func(a, b Row) bool { return a.Seq == b.Seq })
	return all[:min(limit, len(all))], nil
}

// Walk calls fn for the jobs that pass a filter, newest first, until it gives false.
func (x *Index) Walk(ctx context.Context, f Filter, fn func(Row) bool) error {
	const pageSize = 1000
	for {
		rows, err := x.Page(ctx, f, pageSize)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if !fn(row) {
				return nil
			}
			f.Before = row.Seq
		}
		if len(rows) < pageSize {
			return nil
		}
	}
}
