//go:build external

package index

import (
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func TestPostgreSQLReadsNoMoreThanAPageNeeds(t *testing.T) {
	const jobs, limit, most = 3000, 5, 100
	ctx, x := t.Context(), open(t, storetest.Open(t, store.PostgreSQL))
	a, b := fillWithPairs(t, x, jobs)
	failed, early := Shapes{Statuses: []api.JobStatus{api.JobFailed}}, epoch.Add(time.Minute)
	for _, statistics := range []string{`SELECT 1`, `ANALYZE`} {
		check(t, x.run(ctx, statistics))
		for _, f := range []Filter{
			{}, {Until: early}, {Shapes: Shapes{Hidden: true}}, {Shapes: failed},
			{Shapes: Shapes{Fun: "test.*"}}, {Shapes: Shapes{Fun: "test.*"}, Until: early},
			{Shapes: Shapes{Fun: "test.*"}, Since: epoch.Add(time.Hour)},
			{Minion: "web1"}, {Minion: "web1", Shapes: failed}, {Minion: "web1", Until: early},
			{Minion: "none"}, {Minion: "web1", Labels: []Term{a}}, {Labels: []Term{a, b}, Shapes: failed},
		} {
			// From its sixth run on, a statement may have another plan.
			for run := range 7 {
				if read := rowsRead(t, x, f.query(store.PostgreSQL, f.terms(), limit)); read > most {
					t.Errorf("after %s, run %d of the filter %+v reads %d rows", statistics, run, f, read)
					break
				}
			}
		}
	}
}

func rowsRead(t *testing.T, x *Index, q *query) (read int) {
	t.Helper()
	const counter = `SELECT SUM(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class WHERE relname LIKE 'job%'`
	check(t, x.db.Write(t.Context(), func(tx *store.Tx) error {
		before, err := store.One(t.Context(), tx, store.Column[int], counter)
		check(t, err)
		_, err = store.All(t.Context(), tx, scanRow, q.text.String(), q.args...)
		check(t, err)
		after, err := store.One(t.Context(), tx, store.Column[int], counter)
		read = after - before
		return err
	}))
	return read
}

// Any two of a, b and web1 are together in a quarter of these jobs, and all three only in the oldest,
// which alone has failed.
func fillWithPairs(t *testing.T, x *Index, jobs int) (a, b Term) {
	t.Helper()
	a, b = labels[0], labels[1]
	changes := []Change{job(0, api.JobFailed, "web1", a, b)}
	for i := 1; i < jobs; i++ {
		changes = append(changes, []Change{
			job(i, api.JobSucceeded, "db1", a, b), job(i, api.JobSucceeded, "web1", a),
			job(i, api.JobSucceeded, "web1", b), job(i, api.JobSucceeded, "db1"),
		}[i%4])
	}
	check(t, x.Write(t.Context(), changes))
	return a, b
}
