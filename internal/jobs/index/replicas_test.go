package index

import (
	"bytes"
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func TestALaterWriterDeposesAnEarlierOne(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		ctx := t.Context()
		first, err := x.Writer(ctx)
		check(t, errors.Join(err, first.Write(ctx, []Change{job(1, api.JobFailed, "web1")})))
		second, err := x.Writer(ctx)
		check(t, err)
		row, err := second.Job(ctx, "000001")
		check(t, err)
		seqs := []int64{row.Seq}
		errs := []error{
			first.Write(ctx, []Change{job(2, api.JobFailed, "web1")}),
			first.Delete(ctx, seqs), first.MarkCached(ctx, seqs), first.Tidy(ctx), first.Sweep(ctx),
		}
		for _, err := range errs {
			if !errors.Is(err, ErrDeposed) {
				t.Errorf("the earlier writer got %v", err)
			}
		}
		check(t, second.Write(ctx, []Change{job(3, api.JobFailed, "web1")}))
		if got := paged(t, x, Filter{}); !slices.Equal(got, []string{"000003", "000001"}) {
			t.Errorf("the jobs are %q", got)
		}
	})
}

func TestAnyMinionIDIsStoredAndPaged(t *testing.T) {
	long := ""
	for len(long) < 10_000 {
		long += rand.Text() // It does not compress.
	}
	ids := []string{"a\x00b", "a\xff", "B", "a", "a-1", "a_1", long + "1", long + "2"}
	for i := range 2 * firstChunk {
		ids = append(ids, job(i, "", "").JID)
	}
	onBoth(t, func(t *testing.T, x *Index) {
		c := job(0, api.JobFailed, "a")
		c.Shape.Fun, c.Shape.User = "a\x00"+long, "\xff"+long
		for _, id := range ids {
			c.Returns = append(c.Returns, Return{Minion: id, Body: []byte(id)})
		}
		check(t, x.Write(t.Context(), []Change{c}))
		var got []string
		check(t, x.Returns(t.Context(), seqAt(c.Started), Choice{}, func(r Return) bool {
			got = append(got, string(r.Body))
			return true
		}))
		slices.Sort(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
			t.Errorf("%d of %d returns came back", len(got), len(ids))
		}
		for _, id := range ids[:8] {
			r, err := x.Return(t.Context(), seqAt(c.Started), id)
			found := paged(t, x, Filter{Minion: id, Shapes: Shapes{User: c.Shape.User}})
			if err != nil || string(r.Body) != id || len(found) != 1 {
				t.Errorf("the minion %.20q is in %d jobs, and has the return %.20q, %v", id, len(found), r.Body, err)
			}
		}
	})
}

func TestRebuildDropsWhatLacksAPartAndFilesTheRest(t *testing.T) {
	ctx, x := t.Context(), open(t, storetest.Open(t, store.SQLite))
	check(t, x.Write(ctx, []Change{
		job(1, api.JobFailed, "web1"), job(2, api.JobFailed, "db1"), job(3, api.JobFailed, "web1"),
	}))
	check(t, x.run(ctx, `DELETE FROM job_returns WHERE minion = 'db1'`, `DELETE FROM jobs WHERE jid = '000003'`,
		`DELETE FROM job_terms`))
	removed, err := x.Rebuild(ctx, func(_ Row, roster []Return) (Shape, []Term, bool) {
		return Shape{Status: api.JobFailed}, labels[:1], len(roster) == 1
	})
	check(t, err)
	counts, err := x.Counts(ctx, Shapes{}, epoch, epoch.Add(time.Hour))
	check(t, err)
	orphans := countRows(t, x, `job_returns WHERE seq NOT IN (SELECT seq FROM jobs)`)
	got := paged(t, x, Filter{Minion: "web1", Labels: labels[:1]})
	if removed != 1 || !slices.Equal(got, []string{"000001"}) || counts[0].Jobs != 1 || orphans > 0 {
		t.Errorf("%d jobs were removed; %q are found, with the counts %v and the orphans %v", removed, got, counts, orphans)
	}
}

func TestAWriterNeverTakesAStoredJobForNew(t *testing.T) {
	h, jid := &knownJIDs{}, func(i int) string { return job(i, "", "").JID }
	for i := range 3 * generation {
		h.add(jid(2 * i))
	}
	for i := range 3 * generation {
		if !h.mayHold(jid(2*i)) || i > 2*generation && h.mayHold(jid(2*i+1)) {
			t.Fatalf("job %d is taken for new, or the recent gap after it for a job", 2*i)
		}
	}
}

func TestALargeBodyIsStoredSmallAndADamagedOneComesOutEmpty(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		c := job(0, api.JobFailed, "a")
		c.Returns[0].Body = bytes.Repeat([]byte("is in the correct state"), 1000)
		check(t, x.Write(t.Context(), []Change{c}))
		r, err := x.Return(t.Context(), seqAt(c.Started), "a")
		stored, _ := store.One(t.Context(), x.db, store.Column[int], `SELECT LENGTH(body) FROM job_returns`)
		if err != nil || !bytes.Equal(r.Body, c.Returns[0].Body) || r.Size != len(r.Body) || stored > r.Size/10 {
			t.Errorf("%d bytes are stored, and give %d with the size %d, %v", stored, len(r.Body), r.Size, err)
		}
		check(t, x.run(t.Context(), `UPDATE job_returns SET body = SUBSTR(body, 1, 9)`))
		if r, err := x.Return(t.Context(), seqAt(c.Started), "a"); err != nil || !r.Answered || len(r.Body) > 0 {
			t.Errorf("a damaged body gives %+v, %v", r, err)
		}
	})
}
