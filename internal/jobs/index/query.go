package index

import (
	"math/bits"
	"strconv"
	"strings"
)

// lookupSize bounds the items of a list in a query.
const lookupSize = 64

// query puts SQL together from parts, and numbers their placeholders.
type query struct {
	text strings.Builder
	args []any
}

// add appends SQL that has a ? for each argument.
func (q *query) add(sql string, args ...any) {
	for _, arg := range args {
		before, after, _ := strings.Cut(sql, "?")
		q.args = append(q.args, arg)
		q.text.WriteString(before + "$" + strconv.Itoa(len(q.args)))
		sql = after
	}
	q.text.WriteString(sql)
}

// addList appends a list for IN. Filling it up to a power of two leaves few different statements to prepare.
func addList[T any](q *query, items []T) {
	q.add(`(?`, items[0])
	for i := 1; i < 1<<bits.Len(uint(len(items)-1)); i++ {
		q.add(`, ?`, items[min(i, len(items)-1)])
	}
	q.add(`)`)
}
