package index

import (
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Shapes chooses among the shapes. An empty field allows any value.
type Shapes struct {
	Kind api.JobKind
	// Fun is a function's name, in which * stands for any text. A job of several functions needs one that fits.
	Fun  string
	User string
	// Owners are the allowed ones.
	Owners []string
	// Statuses are the allowed ones.
	Statuses []api.JobStatus
	// Hidden allows hidden jobs too.
	Hidden bool
}

var likePattern = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`)

// restrict adds the conditions on the table of shapes, which is called s.
func (s Shapes) restrict(q *query) {
	if !s.Hidden {
		q.add(` AND NOT s.hidden`)
	}
	if s.Kind != "" {
		q.add(` AND s.kind = ?`, string(s.Kind))
	}
	if s.User != "" {
		q.add(` AND s.owner = ?`, s.User)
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
		pattern := likePattern.Replace(strings.Map(lowerASCII, s.Fun))
		q.add(` AND LOWER(',' || s.fun || ',') LIKE ? ESCAPE '\'`, "%,"+pattern+",%")
	}
}

// lowerASCII changes the letters that LOWER does in both databases.
func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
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
	// MinionStatus, if not empty, is the status that Minion must have in the job.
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
