package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

var _ = register(suite{Name: "Storage", NoLab: true, Run: benchStorage})

// workload is a made-up job cache of equal jobs.
type workload struct {
	name                  string
	jobs, minions, states int
	// tagged gives each job two metadata entries. Any two of those and its minion are often together, and a=1, b=1
	// and web0 never.
	tagged bool
}

func benchStorage(ctx context.Context, b *bench) error {
	scale := 1
	if b.Large {
		scale = 10
	}
	kinds := []store.Kind{store.SQLite, store.PostgreSQL}
	b.note("The job service indexes a made-up job cache, without HTTP. " +
		"Sizes include the indexes, and leave out the write-ahead log. " +
		"PostgreSQL shares the cores, and runs without fsync.")
	b.row("Jobs", "Database", "Bytes a job", "Bytes a return", "Returns a second", "Its groups", "100 of its returns")
	for _, w := range []workload{
		{name: "`test.ping` on one minion", jobs: 3000 * scale, minions: 1},
		{name: "The same with two metadata entries", jobs: 2000 * scale, minions: 1, tagged: true},
		{name: "`test.ping` on 10,000 minions", jobs: 2 * scale, minions: 10_000},
		{name: "20 states on 1,000 minions", jobs: scale, minions: 1000, states: 20},
		{name: "600 states, about 200 KB, on 200 minions", jobs: scale, minions: 200, states: 600},
	} {
		for _, kind := range kinds {
			if err := w.measure(ctx, b, kind); err != nil {
				return fmt.Errorf("%s in %s: %w", w.name, kind, err)
			}
		}
	}
	return b.section("Filters as the history grows", func() error {
		return errors.Join(compareGrowth(ctx, b, kinds[0], 8000*scale), compareGrowth(ctx, b, kinds[1], 8000*scale))
	})
}

func (w workload) measure(ctx context.Context, b *bench, kind store.Kind) error {
	h, err := newHistory(ctx, kind, w.jobs, w)
	if err != nil {
		return err
	}
	defer h.close()
	empty, emptyErr := databaseSize(ctx, h.DB)
	start := time.Now()
	fillErr := h.backfill(ctx)
	took := time.Since(start).Seconds()
	full, fullErr := databaseSize(ctx, h.DB)
	if err := errors.Join(emptyErr, fillErr, fullErr); err != nil {
		return err
	}
	jid := normalize.JIDAt(scaleStart(0))
	start = time.Now()
	groups, groupsErr := h.Groups(ctx, h.viewer, jid, jobs.GroupQuery{Limit: 100})
	grouping := time.Since(start)
	page, pageErr := h.Returns(ctx, h.viewer, jid, jobs.ReturnQuery{Limit: 100})
	paging := time.Since(start) - grouping
	if err := errors.Join(groupsErr, pageErr); err != nil {
		return err
	}
	if h.History().Read != w.jobs || groups.Total != 1 ||
		groups.Items[0].Count != w.minions || len(page.Items[0].States) != w.states {
		return fmt.Errorf("%d jobs were indexed, and the first has %d groups", h.History().Read, groups.Total)
	}
	whole := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	returns := float64(w.jobs * w.minions)
	b.row(w.name, string(kind), whole((full-empty)/float64(w.jobs)), whole((full-empty)/returns), whole(returns/took),
		grouping.Round(100*time.Microsecond).String(), paging.Round(100*time.Microsecond).String())
	return nil
}

func compareGrowth(ctx context.Context, b *bench, kind store.Kind, size int) error {
	var histories [2]*history
	for i, n := range []int{size, size / 10} {
		h, err := newHistory(ctx, kind, n, workload{jobs: n, minions: 1, tagged: true})
		if err != nil {
			return err
		}
		defer h.close()
		histories[i] = h
		if h.backfill(ctx) != nil || h.History().Read != n {
			return fmt.Errorf("%d of %d jobs were indexed in %s", h.History().Read, n, kind)
		}
	}
	page := func(name string, f jobs.Filter, items int, target aim) error {
		return b.compare(ctx, comparison{
			Name: string(kind) + ": " + name, Ours: histories[0].page(f, items), Peer: histories[1].page(f, items),
			Aim: target, Serial: true, Calls: 100,
		})
	}
	return errors.Join(
		page("no filter", jobs.Filter{}, scalePage, within(2)),
		page("`minion` and `status`", jobs.Filter{Minion: "web0", Statuses: []api.JobStatus{api.JobSucceeded}},
			scalePage, within(2)),
		// This one walks all the jobs of its rarest term, so it grows with the history.
		page("three filters, each two common, never all", jobs.Filter{Minion: "web0", Metadata: []string{"a=1", "b=1"}},
			0, nil),
	)
}

func databaseSize(ctx context.Context, db *store.DB) (float64, error) {
	return store.One(ctx, db, store.Column[float64], map[store.Kind]string{
		store.SQLite:     `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`,
		store.PostgreSQL: `SELECT pg_database_size(current_database())::float8`,
	}[db.Kind()])
}

func (workload) Direct() bool { return true }
func (workload) Close() error { return nil }

func (w workload) List(ctx context.Context) (jobcache.Listing, error) {
	return madeUpCache(w.jobs).List(ctx)
}

func (w workload) Read(_ context.Context, jids []string) (batch jobcache.Batch, _ error) {
	fun, result := w.result()
	for _, jid := range jids {
		started, _ := normalize.JIDTime(jid)
		record := normalize.Record{Load: normalize.Load{
			JID: jid, Kind: api.KindLocal, Fun: []string{fun}, Arg: []any{},
			Tgt: "web*", TgtType: "glob", Published: true, User: "admin",
		}}
		for i := range w.minions {
			record.Load.Minions = append(record.Load.Minions, fmt.Sprintf("web%05d.fra1.example.com", i))
		}
		if w.tagged {
			i := int64(started.Sub(scaleStart(0)) / scaleInterval)
			a, b := i%2, i/2%2
			record.Load.Metadata, record.Load.Minions = value.NewMap("a", a, "b", b), []string{fmt.Sprint("web", 1^a^b)}
		}
		for _, minion := range record.Load.Minions {
			record.Returns = append(record.Returns, normalize.Return{
				Minion: minion, Value: result, Retcode: int64(0), Success: true, At: started,
			})
		}
		batch.Records = append(batch.Records, record)
	}
	return batch, nil
}

func (w workload) result() (fun string, result any) {
	if w.states == 0 {
		return "test.ping", true
	}
	run, r := value.NewMap(), rand.New(rand.NewPCG(1, 1))
	for i := range w.states {
		id := fmt.Sprintf("config-%08x", r.Uint32())
		name := "/etc/application/conf.d/" + id + ".conf"
		run.Append("file_|-"+id+"_|-"+name+"_|-managed", value.NewMap(
			"name", name, "changes", value.NewMap(), "result", true,
			"comment", "File "+name+" is in the correct state", "__sls__", "application.config",
			"__run_num__", int64(i), "start_time", fmt.Sprintf("10:00:%09.6f", 60*r.Float64()),
			"duration", 20*r.Float64(), "__id__", id))
	}
	return "state.apply", run
}
