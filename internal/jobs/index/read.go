package index

import (
	"context"
	"database/sql"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const rowColumns = `seq, jid, cached, partial, body`

func scanRow(row store.Scanner) (r Row, err error) {
	err = row.Scan(&r.Seq, &r.JID, &r.Cached, &r.Partial, &r.Body)
	return r, err
}

// Job gives one job, or sql.ErrNoRows.
func (x *Index) Job(ctx context.Context, jid string) (Row, error) {
	if !x.known.mayHold(jid) {
		return Row{}, sql.ErrNoRows
	}
	return store.One(ctx, x.db, scanRow, `SELECT `+rowColumns+` FROM jobs WHERE jid = $1`, jid)
}
