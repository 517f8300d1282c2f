package index

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

func countRows(t testing.TB, x *Index, from string) int {
	t.Helper()
	n, err := store.One(t.Context(), x.db, store.Column[int], `SELECT COUNT(*) FROM `+from)
	check(t, err)
	return n
}

// fleetJob is a job that many minions have answered.
func fleetJob(i, minions int, body string) Change {
	c := job(i, api.JobSucceeded, "")
	c.Returns = make([]Return, minions)
	for k := range c.Returns {
		c.Returns[k] = Return{Minion: fmt.Sprint("web", k), Status: api.ReturnFailed, Body: []byte(body)}
	}
	return c
}

func TestADeletedJobIsGoneBeforeItsSweep(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		ctx := t.Context()
		changes := []Change{fleetJob(1, 3, "x"), fleetJob(2, 3, "x"), fleetJob(3, 3, "x")}
		check(t, x.Write(ctx, changes))
		seq := seqAt(changes[2].Started)
		check(t, x.Delete(ctx, []int64{seq}))

		page, err := x.Page(ctx, Filter{Minion: "web0"}, 2)
		check(t, err)
		if len(page) != 2 || page[0].JID != "000002" {
			t.Errorf("the page is %+v, want both other jobs", page)
		}
		if _, err := x.Return(ctx, seq, "web0"); !errors.Is(err, sql.ErrNoRows) {
			t.Errorf("Return gave %v", err)
		}
		roster, err := x.Roster(ctx, seq)
		check(t, err)
		briefs, err := x.Briefs(ctx, seq, []string{"web0"})
		check(t, err)
		seen := len(roster) + len(briefs)
		check(t, x.Members(ctx, seq, func(Group, string) { seen++ }))
		check(t, x.Returns(ctx, seq, Choice{}, func(Return) bool { seen++; return true }))
		if seen > 0 {
			t.Errorf("readers saw %d of its returns", seen)
		}
	})
}

func TestALaterWriterFinishesASweepAndSparesTheJobWrittenAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		ctx := t.Context()
		first, err := x.Writer(ctx)
		check(t, err)
		old := fleetJob(1, 3*stepRows, "old")
		seq := seqAt(old.Started)
		check(t, first.Write(ctx, []Change{old}))
		check(t, first.Delete(ctx, []int64{seq}))
		check(t, first.write(ctx, func(tx *store.Tx) error { return sweepSome(ctx, tx, seq) }))

		second, err := x.Writer(ctx)
		check(t, err)
		check(t, second.Write(ctx, []Change{fleetJob(1, 2, "new")}))
		for _, when := range []string{"before", "after"} {
			row, err := x.Job(ctx, old.JID)
			check(t, err)
			var bodies []string
			check(t, x.Returns(ctx, row.Seq, Choice{}, func(r Return) bool {
				bodies = append(bodies, string(r.Body))
				return true
			}))
			if !slices.Equal(bodies, []string{"new", "new"}) || len(paged(t, x, Filter{Minion: "web1"})) != 1 {
				t.Errorf("%s the sweep, the job has the returns %q or is not found once", when, bodies)
			}
			check(t, second.Sweep(ctx))
		}
		for table, want := range map[string]int{"job_returns": 2, "job_terms": 2, "job_deleted": 0} {
			if got := countRows(t, x, table); got != want {
				t.Errorf("%s has %d rows, want %d", table, got, want)
			}
		}
	})
}

func TestStripCatchesAnAnswerWrittenBetweenItsSteps(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		ctx := t.Context()
		c := fleetJob(1, 3*stepRows+1, "secret")
		check(t, x.Write(ctx, []Change{c}))
		s := stripper{jobs: []Row{{Seq: seqAt(c.Started)}}, body: []byte("-"), result: 7}
		for len(s.jobs) > 0 {
			check(t, x.Write(ctx, []Change{fleetJob(1, 1, "secret")}))
			check(t, x.write(ctx, func(tx *store.Tx) error { return s.step(ctx, tx) }))
		}
		check(t, x.Write(ctx, []Change{fleetJob(2, 2*stepRows, "secret")}))
		var offered []string
		check(t, x.Strip(ctx, func(row Row) bool {
			offered = append(offered, row.JID)
			return true
		}, s.body, s.result))
		if left := countRows(t, x, `job_returns WHERE LENGTH(body) > 1`); left > 0 || len(offered) != 1 {
			t.Errorf("%d answers are left, and the jobs %q were offered", left, offered)
		}
	})
}

func TestRebuildDeletesNothingAfterAFailedWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		ctx := t.Context()
		check(t, x.Write(ctx, []Change{job(1, api.JobFailed, "web1"), job(2, api.JobFailed, "db1")}))
		_, err := x.Rebuild(ctx, func(row Row, _ []Return) (Shape, []Term, bool) {
			if row.JID == "000001" {
				check(t, x.run(ctx, `ALTER TABLE job_shapes RENAME TO broken`))
			}
			return Shape{}, nil, row.JID == "000001"
		})
		if jobs := countRows(t, x, `jobs`); err == nil || jobs != 2 {
			t.Errorf("Rebuild gave %v, and left %d jobs", err, jobs)
		}
	})
}
