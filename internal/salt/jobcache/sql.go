package jobcache

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// jidsPerQuery keeps a query's parameters well below what any server takes.
const jidsPerQuery = 500

// sqlCache reads the tables jids and salt_returns, which the four SQL returners lay out in nearly the same way.
type sqlCache struct {
	name string
	db   *sql.DB
	// placeholder writes the nth parameter, counted from 1.
	placeholder func(n int) string
	// loadColumns hold a load: one column of JSON, or one for each of loadFields.
	loadColumns  string
	loadFields   []string
	returnColumn string
	// keep hides older jobs, as postgres_local_cache does in the place of deleting them.
	keep time.Duration
}

func (c *sqlCache) Close() error { return c.db.Close() }

func (c *sqlCache) List(ctx context.Context) (Listing, error) {
	var names []string
	// A job that a minion scheduled may have returns and no load.
	err := c.query(ctx, "SELECT jid FROM jids UNION SELECT jid FROM salt_returns", nil, func(columns []sql.RawBytes) error {
		names = append(names, string(columns[0]))
		return nil
	})
	if err != nil {
		return Listing{}, err
	}
	listing := newListing(names)
	if c.keep > 0 {
		oldest := normalize.JIDAt(time.Now().Add(-c.keep))
		listing.JIDs = slices.DeleteFunc(listing.JIDs, func(jid string) bool { return jid < oldest })
	}
	return listing, nil
}

func (c *sqlCache) rows(ctx context.Context, jids []string, each func(row) error) error {
	for chunk := range slices.Chunk(jids, jidsPerQuery) {
		marks, args := make([]string, len(chunk)), make([]any, len(chunk))
		for i, jid := range chunk {
			marks[i], args[i] = c.placeholder(i+1), jid
		}
		where := " WHERE jid IN (" + strings.Join(marks, ",") + ")"
		err := c.query(ctx, "SELECT jid, "+c.loadColumns+" FROM jids"+where, args, func(columns []sql.RawBytes) error {
			return each(row{jid: string(columns[0]), isLoad: true, content: c.load(columns[1:]), size: sizeOf(columns)})
		})
		if err != nil {
			return err
		}
		selectReturns := "SELECT jid, id, " + c.returnColumn + " FROM salt_returns" + where
		err = c.query(ctx, selectReturns, args, func(columns []sql.RawBytes) error {
			jid, minion := string(columns[0]), strings.ToValidUTF8(string(columns[1]), "\uFFFD")
			return each(row{jid: jid, minion: minion, content: decodeReturn(columns[2]), size: sizeOf(columns)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(columns []sql.RawBytes) (size int) {
	for _, column := range columns {
		size += len(column)
	}
	return size
}

func (c *sqlCache) load(columns []sql.RawBytes) any {
	if c.loadFields == nil {
		return decodeJSON(columns[0])
	}
	load := value.NewMap()
	for i, field := range c.loadFields {
		load.Append(field, value.FromBytes(slices.Clone(columns[i])))
	}
	return load
}

// query calls each for every row, until it fails. The row's bytes last only for that call.
func (c *sqlCache) query(ctx context.Context, query string, args []any, each func(columns []sql.RawBytes) error) error {
	ctx, resetIdle, cancel := withIdleTimeout(ctx)
	defer cancel()
	rows, err := c.db.QueryContext(ctx, query, args...)
	if err != nil {
		return readError(ctx, c.name, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return readError(ctx, c.name, err)
	}
	columns, targets := make([]sql.RawBytes, len(names)), make([]any, len(names))
	for i := range columns {
		targets[i] = &columns[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return readError(ctx, c.name, err)
		}
		if err := each(columns); err != nil {
			cancel() // Closing would otherwise read all the other rows.
			return err
		}
		resetIdle()
	}
	if err := rows.Err(); err != nil {
		return readError(ctx, c.name, err)
	}
	return nil
}
