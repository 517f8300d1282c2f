package store

import (
	"context"
	"fmt"
	"strings"
)

// Count is the number of rows that were copied of a table.
type Count struct {
	Table string
	Rows  int
	// Partial says that some could not be read.
	Partial bool
}

// table is one of SQLite's.
type table struct {
	name     string
	hasRowID bool
	columns  []column
}

type column struct{ name, kind string }

// tables lists the services' tables in a SQLite database, each after those that it refers to.
func tables(ctx context.Context, q Querier) ([]table, error) {
	all, err := All(ctx, q, func(row Scanner) (t table, err error) {
		err = row.Scan(&t.name, &t.hasRowID)
		return t, err
	}, `SELECT name, sql NOT LIKE '%WITHOUT ROWID' FROM sqlite_schema
		WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB $1 ORDER BY rowid`, "*"+versionSuffix)
	for i := 0; i < len(all) && err == nil; i++ {
		all[i].columns, err = columnsOf(ctx, q, all[i].name)
	}
	return all, err
}

func columnsOf(ctx context.Context, q Querier, name string) ([]column, error) {
	return All(ctx, q, func(row Scanner) (c column, err error) {
		err = row.Scan(&c.name, &c.kind)
		return c, err
	}, `SELECT name, type FROM pragma_table_info($1)`, name)
}

func (t table) names() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = `"` + c.name + `"`
	}
	return strings.Join(names, ", ")
}

func (t table) insert() string {
	marks := make([]string, len(t.columns))
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+1)
	}
	return fmt.Sprintf(`INTO %s (%s) VALUES (%s)`, t.name, t.names(), strings.Join(marks, ", "))
}

// scan reads a row as the arguments of insert. Further columns come first, and go to before.
func (t table) scan(row Scanner, before ...any) ([]any, error) {
	values := make([]any, len(t.columns))
	for i := range values {
		before = append(before, &values[i])
	}
	err := row.Scan(before...)
	for i, c := range t.columns {
		if n, ok := values[i].(int64); ok && c.kind == "BOOLEAN" {
			values[i] = n != 0
		}
	}
	return values, err
}
