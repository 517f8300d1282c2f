package index

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// headColumns are those of a row without its body.
const headColumns = `seq, jid, cached, partial, NULL`

// MayHold is false for a job that the index surely lacks. It reads no database, and only the writer's is ever false.
func (x *Index) MayHold(jid string) bool { return x.known.mayHold(jid) }

// Heads gives those of the jobs that the index has, without their bodies.
func (x *Index) Heads(ctx context.Context, jids []string) ([]Row, error) {
	var rows []Row
	for some := range slices.Chunk(jids, lookupSize) {
		var q query
		q.add(`SELECT ` + headColumns + ` FROM jobs WHERE jid IN `)
		addList(&q, some)
		found, err := store.All(ctx, x.db, scanRow, q.text.String(), q.args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// HeadsBefore calls fn for the jobs that started before a time, without their bodies. A zero time means all jobs.
func (x *Index) HeadsBefore(ctx context.Context, before time.Time, fn func(Row)) error {
	return store.Each(ctx, x.db, func(row store.Scanner) error {
		r, err := scanRow(row)
		if err != nil {
			return err
		}
		fn(r)
		return nil
	}, `SELECT `+headColumns+` FROM jobs WHERE seq < $1`, Filter{Until: before}.before())
}
