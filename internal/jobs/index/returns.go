package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/readbudget"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// A server sends all the rows of a query, wanted or not. So returns are read in chunks, sized by those before.
	firstChunk, maxChunk = 16, 1000
	chunkBytes           = 4 << 20

	// ofLiveJob chooses the returns of the job whose Seq is the first argument. Those of a deleted job are left out,
	// as Sweep may have removed some of them, and the rest would pass for the whole.
	ofLiveJob = `seq = $1 AND EXISTS (SELECT 1 FROM jobs WHERE jobs.seq = $1)`

	// SQLite would load the whole body for a plain test of whether it is null, but does not for its length.
	returnColumns = `minion, status, predicted, truncated, unconfirmed, LENGTH(body) IS NOT NULL, `
	// wholeColumns and briefColumns follow returnColumns. The second reads the outline instead of a body that has one.
	wholeColumns = `size, LENGTH(body), body, NULL`
	briefColumns = `size, LENGTH(body), CASE WHEN outline IS NULL THEN body END, outline`
	// boundedColumns leaves out a body that is larger than its argument.
	boundedColumns = `size, LENGTH(body), CASE WHEN COALESCE(size, LENGTH(body)) <= ? THEN body END, NULL`
	// noBodies is a bound that every body exceeds.
	noBodies = -1
)

func scanReturn(row store.Scanner) (r Return, err error) {
	var body bodyColumn
	var length sql.NullInt64
	err = row.Scan(&r.Minion, &r.Status, &r.Predicted, &r.Truncated, &r.Unconfirmed, &r.Answered,
		&body.size, &length, &body, &r.Digest.Outline)
	r.Body = body.expanded
	r.Size = int(cmp.Or(body.size.Int64, length.Int64))
	return r, err
}

// Roster gives all of a job's returns by minion id, without their bodies.
func (x *Index) Roster(ctx context.Context, seq int64) ([]Return, error) {
	const roster = `SELECT ` + returnColumns + `NULL, 0, NULL, NULL FROM job_returns WHERE ` + ofLiveJob + ` ORDER BY minion`
	return store.All(ctx, x.db, scanReturn, roster, seq)
}

// Return gives one return, or sql.ErrNoRows.
func (x *Index) Return(ctx context.Context, seq int64, minion string) (Return, error) {
	const one = `SELECT ` + returnColumns + wholeColumns + ` FROM job_returns WHERE ` + ofLiveJob + ` AND minion = $2`
	return store.One(ctx, x.db, scanReturn, one, seq, clip(minion))
}

// selectReturns starts a query for a job's returns. Further conditions may follow.
func selectReturns(columns string, seq int64, columnArgs ...any) *query {
	q := &query{args: []any{seq}}
	q.add(`SELECT `+returnColumns+columns+` FROM job_returns WHERE `+ofLiveJob, columnArgs...)
	return q
}

// Briefs gives the returns of some minions. One that has an outline lacks its body.
func (x *Index) Briefs(ctx context.Context, seq int64, minions []string) (map[string]Return, error) {
	briefs := make(map[string]Return, len(minions))
	for some := range slices.Chunk(minions, lookupSize) {
		q := selectReturns(briefColumns, seq)
		q.add(` AND minion IN `)
		addList(q, some)
		found, err := store.All(ctx, x.db, scanReturn, q.text.String(), q.args...)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			briefs[r.Minion] = r
		}
	}
	return briefs, nil
}

// Choice chooses among a job's returns. A zero field allows any.
type Choice struct {
	// After is the last minion of the previous page.
	After  string
	Status api.ReturnStatus
	Group  *Group
	// Only, if not nil, is a further test. It may not get a return's body.
	Only func(Return) bool
	// Undigested keeps the returns whose result has not been worked out.
	Undigested bool
	// Brief leaves out the bodies that have an outline.
	Brief bool
	// Limit is the most that may be wanted.
	Limit int
	// maxBody, if not 0, leaves out the bodies that are larger.
	maxBody int
}

func (c Choice) query(seq int64, rows int) *query {
	var q *query
	switch {
	case c.Brief:
		q = selectReturns(briefColumns, seq)
	case c.maxBody != 0:
		q = selectReturns(boundedColumns, seq, c.maxBody)
	default:
		q = selectReturns(wholeColumns, seq)
	}
	// A plain test of the status would make the planner use the index by status, and then sort the bodies.
	q.add(` AND minion > ? AND ? IN ('', status)`, c.After, string(c.Status))
	if c.Group != nil {
		q.add(` AND status = ? AND result = ?`, string(c.Group.Status), c.Group.Result)
	}
	if c.Undigested {
		q.add(` AND result IS NULL`)
	}
	q.add(` ORDER BY minion LIMIT ?`, rows)
	return q
}

var errEnough = errors.New("enough rows")

// Returns calls fn for the chosen returns of a job by minion id, until it gives false.
func (x *Index) Returns(ctx context.Context, seq int64, c Choice, fn func(Return) bool) error {
	size, total, largest := firstChunk, 0, 1
	if c.maxBody > readbudget.Large {
		size = 1 // Each body may be huge.
	}
	for {
		if c.Limit > 0 {
			size = min(size, c.Limit-total)
		}
		q := c.query(seq, size)
		read := 0
		err := store.Each(ctx, x.db, func(row store.Scanner) error {
			r, err := scanReturn(row)
			if err != nil {
				return err
			}
			if c.Only == nil || c.Only(r) {
				if !fn(r) {
					return errEnough
				}
				total++
			}
			read++
			c.After = r.Minion
			largest = max(largest, len(r.Body))
			return nil
		}, q.text.String(), q.args...)
		if errors.Is(err, errEnough) {
			return nil
		}
		if err != nil || read < size || c.Limit > 0 && total == c.Limit {
			return err
		}
		size = min(max(chunkBytes/largest, 1), maxChunk)
	}
}
