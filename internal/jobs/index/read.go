package index

import (
	"context"
	"database/sql"
	"errors"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/store"
)

const rowColumns = `seq, jid, cached, partial, body`

func scanRow(row store.Scanner) (r Row, err error) {
	err = row.Scan(&r.Seq, &r.JID, &r.Cached, &r.Partial, &r.Body)
	return r, err
}

// Job gives one job, or sql.ErrNoRows.
func (x *Index) Job(ctx context.Context, jid string) (Row, error) {
	if !x.mayHold(jid) {
		return Row{}, sql.ErrNoRows
	}
	return store.One(ctx, x.db, scanRow, `SELECT `+rowColumns+` FROM jobs WHERE jid = $1`, jid)
}

// Each calls fn for every job, without its body.
func (x *Index) Each(ctx context.Context, fn func(Row)) error {
	return store.Each(ctx, x.db, func(row store.Scanner) error {
		r, err := scanRow(row)
		if err == nil {
			fn(r)
		}
		return err
	}, `SELECT seq, jid, cached, partial, NULL FROM jobs`)
}

const returnColumns = `minion, status, predicted, truncated, body IS NOT NULL`

func scanReturn(row store.Scanner) (r Return, err error) {
	err = row.Scan(&r.Minion, &r.Status, &r.Predicted, &r.Truncated, &r.Answered, &r.Body)
	return r, err
}

// Roster gives all of a job's returns by minion id, without their bodies.
func (x *Index) Roster(ctx context.Context, seq int64) ([]Return, error) {
	return store.All(ctx, x.db, scanReturn, `SELECT `+returnColumns+`, NULL FROM job_returns WHERE seq = $1 ORDER BY minion`, seq)
}

// Return gives one return, or sql.ErrNoRows.
func (x *Index) Return(ctx context.Context, seq int64, minion string) (Return, error) {
	return store.One(ctx, x.db, scanReturn, `SELECT `+returnColumns+`, body FROM job_returns WHERE seq = $1 AND minion = $2`, seq, clip(minion))
}

var errEnough = errors.New("enough rows")

// Returns calls fn for a job's returns by minion id, until it gives false. It starts after the given
// minion, and unless status is empty it leaves out those of another status.
func (x *Index) Returns(ctx context.Context, seq int64, after string, status api.ReturnStatus, fn func(Return) bool) error {
	err := store.Each(ctx, x.db, func(row store.Scanner) error {
		r, err := scanReturn(row)
		if err == nil && !fn(r) {
			return errEnough
		}
		return err
	}, `SELECT `+returnColumns+`, body FROM job_returns WHERE seq = $1 AND minion > $2 AND $3 IN ('', status) ORDER BY minion`,
		seq, after, string(status))
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
