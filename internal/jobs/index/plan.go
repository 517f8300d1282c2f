package index

import (
	"cmp"
	"math"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

// query gives the newest jobs that pass the filter and have all the terms. It merges those of each shape,
// which each database does without reading them all only if it is asked in its own way.
func (f Filter) query(kind store.Kind, terms []Term, limit int) *query {
	q := &query{}
	q.add(`SELECT ` + rowColumns + ` FROM jobs WHERE seq IN (SELECT j.seq FROM `)
	switch {
	case f.seeksTrouble():
		f.inTrouble(q, terms)
	case len(terms) == 0 && f.any():
		f.walk(q, terms)
		if !f.Hidden {
			q.add(`NOT j.hidden AND `)
		}
		q.add(`j.seq >= ? AND j.seq < ?`, seqAt(f.Since), f.before())
	case kind == store.PostgreSQL:
		f.lateral(q, terms, limit)
	default:
		f.nested(q, terms)
	}
	q.add(` ORDER BY j.seq DESC LIMIT ?) ORDER BY seq DESC`, limit)
	return q
}

func (f Filter) before() int64 {
	before := cmp.Or(f.Before, math.MaxInt64)
	if !f.Until.IsZero() {
		before = min(before, seqAt(f.Until))
	}
	return before
}

// nested relies on two things that SQLite documents: CROSS JOIN fixes the order of the loops, and an inner
// loop that runs in the order of ORDER BY is left at its first row that is too old for the LIMIT.
func (f Filter) nested(q *query, terms []Term) {
	q.add(`job_shapes s CROSS JOIN `)
	f.walk(q, terms)
	q.add(`j.shape = s.id AND j.seq >= ? AND j.seq < ?`, seqAt(f.Since), f.before())
	f.inShapes(q, terms)
}

// lateral takes a page from each shape. Only the index by shape gives this order, so PostgreSQL's planner cannot
// choose to walk the whole history instead.
func (f Filter) lateral(q *query, terms []Term, limit int) {
	q.add(`job_shapes s CROSS JOIN LATERAL (SELECT j.seq FROM `)
	f.walk(q, terms)
	q.add(`j.shape BETWEEN s.id AND s.id AND j.seq < ?`, f.before())
	if len(terms) > 1 {
		q.add(` AND j.seq >= ?`, seqAt(f.Since))
	}
	q.add(` ORDER BY j.shape DESC, j.seq DESC LIMIT ?) j WHERE j.seq >= ?`, limit, seqAt(f.Since))
	f.inShapes(q, terms)
}

// walk adds the table j: all jobs, or those of the first term that have the other terms too.
// It ends within the WHERE clause, so the caller must add a condition.
func (f Filter) walk(q *query, terms []Term) {
	if len(terms) == 0 {
		q.add(`jobs j WHERE `)
		f.requirePattern(q)
		return
	}
	q.add(`job_terms j WHERE j.term = ? AND `, int64(terms[0]))
	requireTerms(q, terms[1:])
	f.requirePattern(q)
	if f.Minion != "" && f.MinionStatus != "" {
		q.add(`(SELECT r.status FROM job_returns r WHERE r.seq = j.seq AND r.minion = ?) = ? AND `,
			clip(f.Minion), string(f.MinionStatus))
	}
	// A deleted job keeps its terms until the sweep. It is mostly old jobs that expire, so newer ones skip the lookup.
	q.add(`(j.seq > (SELECT COALESCE(MAX(seq), 0) FROM job_deleted)
		OR (SELECT live.seq FROM jobs live WHERE live.seq = j.seq) IS NOT NULL) AND `)
}

// requirePattern adds the condition of MinionPattern on the table j. The caller must add a further one.
func (f Filter) requirePattern(q *query) {
	if f.MinionPattern == "" {
		return
	}
	q.add(`(SELECT r.seq FROM job_returns r WHERE r.seq = j.seq AND LOWER(r.minion) LIKE ? ESCAPE '\'`,
		wildcard.Like(f.MinionPattern))
	if f.MinionStatus != "" {
		q.add(` AND r.status = ?`, string(f.MinionStatus))
	}
	q.add(` LIMIT 1) IS NOT NULL AND `)
}

// requireTerms adds a condition on the table j for each term. The caller must add a further one.
func requireTerms(q *query, terms []Term) {
	for _, term := range terms {
		q.add(`(SELECT o.shape FROM job_terms o WHERE o.seq = j.seq AND o.term = ?) IS NOT NULL AND `, int64(term))
	}
}

// seeksTrouble reports whether the filter asks for one of the rare statuses, which have an index of their own.
func (f Filter) seeksTrouble() bool {
	return f.Minion != "" && f.MinionStatus != "" &&
		f.MinionStatus != api.ReturnSucceeded && f.MinionStatus != api.ReturnPending
}

// inTrouble walks the minion's returns of that status. A planner uses the index only if the query repeats its condition.
func (f Filter) inTrouble(q *query, terms []Term) {
	q.add(`job_returns j WHERE j.minion = ? AND j.status = ? AND j.status NOT IN ('succeeded', 'pending') AND `,
		clip(f.Minion), string(f.MinionStatus))
	requireTerms(q, terms)
	q.add(`j.seq >= ? AND j.seq < ? AND (SELECT s.id FROM jobs CROSS JOIN job_shapes s
		WHERE jobs.seq = j.seq AND s.id = jobs.shape`, seqAt(f.Since), f.before())
	f.restrict(q)
	q.add(`) IS NOT NULL`)
}

// inShapes keeps the shapes that pass the filter, and in which the other terms occur too.
func (f Filter) inShapes(q *query, terms []Term) {
	f.restrict(q)
	if f.MinionStatus == api.ReturnPending {
		q.add(` AND s.status = ?`, string(api.JobRunning))
	}
	for _, term := range terms[min(1, len(terms)):] {
		q.add(` AND (SELECT o.shape FROM job_terms o WHERE o.term = ? AND o.shape = s.id LIMIT 1) IS NOT NULL`,
			int64(term))
	}
}
