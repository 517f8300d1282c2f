package index

import (
	"cmp"
	"context"
	"slices"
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
	Fun   string
	Owner string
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
	if s.Owner != "" {
		q.add(` AND s.owner = ?`, s.Owner)
	}
	if len(s.Statuses) > 0 {
		q.add(` AND s.status IN `)
		addList(q, s.Statuses)
	}
	if s.Fun != "" {
		q.add(` AND LOWER(',' || s.fun || ',') LIKE ? ESCAPE '\'`, "%,"+likePattern.Replace(strings.Map(lowerASCII, s.Fun))+",%")
	}
}

// lowerASCII changes the letters that LOWER does in both databases.
func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}

func (s Shapes) any() bool {
	return s.Kind == "" && s.Fun == "" && s.Owner == "" && len(s.Statuses) == 0
}

// Filter chooses jobs.
type Filter struct {
	Shapes
	// Minion, if not empty, and all Labels are required.
	Minion string
	Labels []Term
	// Since is included and Until is not. Either may be zero.
	Since, Until time.Time
	// Before, if not zero, is the Seq of the previous page's last job.
	Before int64
}

// Page gives the newest jobs that pass the filter.
func (x *Index) Page(ctx context.Context, f Filter, limit int) (page []Row, err error) {
	for _, terms := range f.searches() {
		terms, ok, err := x.rarestFirst(ctx, terms)
		if err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		q := f.query(x.db.Kind(), terms, limit)
		rows, err := store.All(ctx, x.db, scanRow, q.text.String(), q.args...)
		if err != nil {
			return nil, err
		}
		page = append(page, rows...)
	}
	slices.SortFunc(page, func(a, b Row) int { return cmp.Compare(b.Seq, a.Seq) })
	page = slices.CompactFunc(page, func(a, b Row) bool { return a.Seq == b.Seq })
	return page[:min(len(page), limit)], nil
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

// commonTerm is the number of jobs past which one term counts as no rarer than another.
const commonTerm = 500

// rarestFirst orders the terms of a search. ok is false if no job has one of them.
func (x *Index) rarestFirst(ctx context.Context, terms []Term) (_ []Term, ok bool, err error) {
	if len(terms) < 2 {
		return terms, true, nil
	}
	jobs := map[Term]int{}
	for _, term := range terms {
		// The order keeps PostgreSQL to the index, as it may expect a scan to meet the limit sooner.
		jobs[term], err = store.One(ctx, x.db, store.Column[int],
			`SELECT COUNT(*) FROM (SELECT 1 FROM job_terms WHERE term = $1 ORDER BY shape, seq LIMIT $2) AS sample`, int64(term), commonTerm)
		if err != nil || jobs[term] == 0 {
			return nil, false, err
		}
	}
	return slices.SortedStableFunc(slices.Values(terms), func(a, b Term) int { return jobs[a] - jobs[b] }), true, nil
}
