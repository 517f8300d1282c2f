package store

import (
	"context"
	"errors"
	"math"
)

// salvage copies the rows of one table that can be read of a damaged file.
type salvage struct {
	from Querier
	to   *Tx
	table
	Count
	// failure is the first error of the new file. Those of the old one only end a scan.
	failure error
}

var errStrayRow = errors.New("a row is out of order")

func (s *salvage) all(ctx context.Context, to *Tx) error {
	s.to = to
	switch {
	case len(s.columns) == 0:
		// Either an earlier version did not have the table, or the list of tables is damaged.
		_, err := One(ctx, s.from, Column[int], `SELECT COUNT(*) FROM sqlite_schema`)
		s.Partial = err != nil
	case s.hasRowID:
		s.between(ctx, 0, math.MaxInt64-1)
		if s.Partial && s.Rows == 0 {
			var lo, hi int64
			// Both ends of the table are bad, and guessing rarely hits keys that are timestamps. So ask for their range:
			// the plus signs let SQLite read it from an index.
			keyRange := `SELECT MIN(+rowid), MAX(+rowid) FROM ` + s.name
			_ = Each(ctx, s.from, func(row Scanner) error { return row.Scan(&lo, &hi) }, keyRange)
			s.between(ctx, max(lo, 0), min(hi, math.MaxInt64-1))
		}
	default:
		s.Partial = s.copy(ctx, func(int64) bool { return true }, `SELECT 0, `+s.names()+` FROM `+s.name) != nil
	}
	return errors.Join(s.failure, ctx.Err())
}

// between copies the rows from lo to hi. A scan ends at a bad page, so it scans from both ends,
// and then probes the gap in growing steps for a row from which to scan again.
func (s *salvage) between(ctx context.Context, lo, hi int64) {
	if lo > hi || s.failure != nil || ctx.Err() != nil {
		return
	}
	within := ` FROM ` + s.name + ` WHERE rowid BETWEEN $1 AND $2 ORDER BY rowid`
	rows := `SELECT rowid, ` + s.names() + within
	advance := func(end *int64, step int64) func(int64) bool {
		return func(id int64) bool {
			if id < lo || id > hi {
				return false
			}
			*end = id + step
			return true
		}
	}
	if s.copy(ctx, advance(&lo, 1), rows, lo, hi) == nil || s.copy(ctx, advance(&hi, -1), rows+` DESC`, lo, hi) == nil {
		return
	}
	s.Partial = true
	for step := int64(1); step > 0 && step <= hi-lo; step += step/8 + 1 {
		for _, from := range []int64{lo + step, hi - step + 1} {
			id, err := One(ctx, s.from, Column[int64], `SELECT rowid`+within+` LIMIT 1`, from, hi)
			if err == nil && id >= from && id <= hi {
				s.between(ctx, lo, id-1)
				s.between(ctx, id, hi)
				return
			}
		}
	}
}

// copy copies a query's rows, whose first column is the rowid, until one cannot be read or is not accepted.
func (s *salvage) copy(ctx context.Context, accept func(id int64) bool, query string, args ...any) error {
	insert := `INSERT OR IGNORE ` + s.insert()
	return Each(ctx, s.from, func(row Scanner) error {
		var id int64
		values, err := s.scan(row, &id)
		if err != nil {
			return err
		}
		if !accept(id) {
			return errStrayRow
		}
		var added int64
		added, s.failure = s.to.Exec(ctx, insert, values...)
		s.Rows += int(added)
		return s.failure
	}, query, args...)
}
