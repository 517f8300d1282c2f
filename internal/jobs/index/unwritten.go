package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// PageWith gives the page that Page would give once the changes are written. The filter must not name a minion.
// Writing the start or end of a job on a whole fleet takes a while, and with this a list need not wait for it.
func (x *Index) PageWith(ctx context.Context, f Filter, unwritten []Change, limit int) ([]Row, error) {
	rows, err := x.Page(ctx, f, limit+len(unwritten))
	if err != nil {
		return nil, err
	}
	for _, c := range unwritten {
		rows = slices.DeleteFunc(rows, func(r Row) bool { return r.JID == c.JID })
		row, err := x.rowAfter(ctx, c)
		if err != nil {
			return nil, err
		}
		passes, err := x.passes(ctx, f, c, row.Seq)
		if err != nil {
			return nil, err
		}
		if passes {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, newestFirst)
	return rows[:min(limit, len(rows))], nil
}

func newestFirst(a, b Row) int { return cmp.Compare(b.Seq, a.Seq) }

// rowAfter gives a job's row as a change will leave it.
func (x *Index) rowAfter(ctx context.Context, c Change) (Row, error) {
	row, err := x.Job(ctx, c.JID)
	if errors.Is(err, sql.ErrNoRows) {
		return Row{Seq: seqAt(c.Started), JID: c.JID, Body: c.Body}, nil
	}
	row.Body = c.Body
	return row, err
}

// passes reports whether a changed job passes a filter. The database judges its shape, as it does the stored ones.
func (x *Index) passes(ctx context.Context, f Filter, c Change, seq int64) (bool, error) {
	lacks := func(label Term) bool { return !slices.Contains(c.Labels, label) }
	if seq < seqAt(f.Since) || seq >= f.before() || slices.ContainsFunc(f.Labels, lacks) {
		return false, nil
	}
	s := c.Shape
	var q query
	q.add(`SELECT COUNT(*) FROM (SELECT CAST(? AS TEXT) AS kind, CAST(? AS TEXT) AS fun, CAST(? AS TEXT) AS owner,
		CAST(? AS TEXT) AS principal, CAST(? AS TEXT) AS status, CAST(? AS BOOLEAN) AS hidden) AS s WHERE TRUE`,
		string(s.Kind), s.Fun, s.User, s.Owner, string(s.Status), s.Hidden)
	f.restrict(&q)
	count, err := store.One(ctx, x.db, store.Column[int], q.text.String(), q.args...)
	return count > 0, err
}
