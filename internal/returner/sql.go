package returner

import (
	"context"
	"database/sql"
	"fmt"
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
	cache normalize.Cache
	db    *sql.DB
	// placeholder writes the nth parameter, counted from 1.
	placeholder func(n int) string
	// loadColumns hold a load: one column of JSON, or one for each of loadFields.
	loadColumns  string
	loadFields   []string
	returnColumn string
	// keep hides older jobs, as postgres_local_cache does in the place of deleting them.
	keep time.Duration
}

func (*sqlCache) Direct() bool { return true }

func (c *sqlCache) Close() error { return c.db.Close() }

func (c *sqlCache) List(ctx context.Context) (Listing, error) {
	var names []string
	// A job that a minion scheduled may have returns and no load.
	err := c.query(ctx, "SELECT jid FROM jids UNION SELECT jid FROM salt_returns", nil, func(row []sql.RawBytes) {
		names = append(names, string(row[0]))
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

func (c *sqlCache) Read(ctx context.Context, jids []string) (Batch, error) {
	jobs := storedJobs{}
	for chunk := range slices.Chunk(jids, jidsPerQuery) {
		marks, args := make([]string, len(chunk)), make([]any, len(chunk))
		for i, jid := range chunk {
			marks[i], args[i] = c.placeholder(i+1), jid
		}
		where := " WHERE jid IN (" + strings.Join(marks, ",") + ")"
		err := c.query(ctx, "SELECT jid, "+c.loadColumns+" FROM jids"+where, args, func(row []sql.RawBytes) {
			jobs.addLoad(string(row[0]), c.load(row[1:]))
		})
		if err != nil {
			return Batch{}, err
		}
		err = c.query(ctx, "SELECT jid, id, "+c.returnColumn+" FROM salt_returns"+where, args, func(row []sql.RawBytes) {
			jobs.job(string(row[0])).Returns.Set(strings.ToValidUTF8(string(row[1]), "\uFFFD"), decodeReturn(row[2]))
		})
		if err != nil {
			return Batch{}, err
		}
	}
	return jobs.batch(c.cache, jids), nil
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

// query calls each for every row. The row's bytes last only for that call.
func (c *sqlCache) query(ctx context.Context, query string, args []any, each func(row []sql.RawBytes)) (err error) {
	defer func() {
		if err != nil {
			err = storeError(c.cache.Name, err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	rows, err := c.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	row, targets := make([]sql.RawBytes, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return fmt.Errorf("scan a row: %w", err)
		}
		each(row)
	}
	return rows.Err()
}
