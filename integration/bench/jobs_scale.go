package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// This suite calls the job service directly, as HTTP would add the same to both sides and hide a difference.
var _ = register(suite{Name: "Job history at scale", NoLab: true, Run: benchJobScale})

const scalePage, smallHistory = 50, 20_000

func benchJobScale(ctx context.Context, b *bench) error {
	size := 100_000
	if b.Large {
		size = 1_000_000
	}
	small, err := openHistory(ctx, smallHistory)
	if err != nil {
		return err
	}
	defer small.close()
	start := time.Now()
	large, err := openHistory(ctx, size)
	if err != nil {
		return err
	}
	defer large.close()
	b.note("Indexing %d jobs took %v.", size, time.Since(start).Round(time.Second))
	failed, prod := []api.JobStatus{api.JobFailed}, []string{"env=prod"}
	for _, c := range []struct {
		name   string
		filter jobs.Filter
		items  int
	}{
		{"No filter", jobs.Filter{}, scalePage},
		{"The oldest jobs", jobs.Filter{Until: scaleStart(500)}, scalePage},
		{"`status`", jobs.Filter{Statuses: failed}, scalePage},
		{"`fun` with a wildcard", jobs.Filter{Fun: "state.*"}, scalePage},
		{"`user`, `fun` and `status`", jobs.Filter{User: "user1", Fun: "state.apply", Statuses: failed}, scalePage},
		{"`minion`", jobs.Filter{Minion: "web3"}, scalePage},
		{"`minion` and `status`", jobs.Filter{Minion: "web3", Statuses: failed}, scalePage},
		{"`metadata` of one job", jobs.Filter{Metadata: []string{"build=7"}}, 1},
		{"`metadata` and `minion`", jobs.Filter{Metadata: prod, Minion: "web2"}, scalePage},
		{"`kind`, matching nothing", jobs.Filter{Kind: api.KindWheel}, 0},
		{"`minion` and `fun`, each common, never together", jobs.Filter{Minion: "web3", Fun: "mysql.query"}, 0},
	} {
		ours, peer := large.page(c.filter, c.items), small.page(c.filter, c.items)
		paging := comparison{Name: c.name, Ours: ours, Peer: peer, Aim: within(2), Serial: true, Calls: 100}
		if err := b.compare(ctx, paging); err != nil {
			return err
		}
	}
	// This one walks all the jobs of its rarest term, so it grows with the history and has no aim.
	disjoint := jobs.Filter{Metadata: prod, Minion: "web3"}
	err = b.compare(ctx, comparison{
		Name: "`metadata` and `minion`, each common, never together",
		Ours: large.page(disjoint, 0), Peer: small.page(disjoint, 0), Serial: true, Calls: 100,
	})
	if err != nil {
		return err
	}
	return b.compare(ctx, comparison{
		Name: "Statistics of a day", Ours: large.stats(), Peer: small.stats(), Aim: within(2), Serial: true, Calls: 100,
	})
}

// history is a job service that has indexed a made-up job cache.
type history struct {
	*jobs.Service
	name   string
	viewer *auth.Caller
	dir    string
	// stop ends the service's Run, if that has been started.
	stop    func()
	running sync.WaitGroup
}

func (h *history) close() {
	h.stop()
	h.running.Wait()
	h.DB.Close()
	os.RemoveAll(h.dir)
}

func openHistory(ctx context.Context, size int) (*history, error) {
	h, err := newHistory(ctx, store.SQLite, size, madeUpCache(size))
	if err != nil {
		return nil, err
	}
	err = h.backfill(ctx)
	if err != nil {
		h.close()
	}
	return h, err
}

// newHistory gives a service that has not read its cache of so many jobs yet.
func newHistory(ctx context.Context, kind store.Kind, size int, cache jobcache.Reader) (*history, error) {
	m, err := config.Parse("external_auth: {file: {viewer: ['@jobs']}}")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "saltgate-history")
	if err != nil {
		return nil, err
	}
	o := store.Options{Dir: dir}
	if kind == store.PostgreSQL {
		o.URL, err = lab.NewPostgresURL(ctx)
		if err != nil {
			return nil, err
		}
	}
	db, err := store.Open(ctx, o)
	if err != nil {
		return nil, err
	}
	h := &history{
		name: fmt.Sprint(size, " jobs"), dir: dir, stop: func() {},
		viewer: auth.NewCaller(link.Token{Name: "viewer", Eauth: "file"}, func() *value.Map { return m.Opts }),
	}
	h.Service, err = jobs.Open(ctx, jobs.Options{
		Config: config.NewSource(m), DB: db, Log: slog.New(slog.DiscardHandler),
		OpenCache: func(link.Reader) jobcache.Reader { return cache },
	})
	if err != nil {
		db.Close()
		os.RemoveAll(dir)
	}
	return h, err
}

// backfill starts the service, which runs until it is closed, and waits until it has read its cache.
func (h *history) backfill(ctx context.Context) error {
	running, stop := context.WithCancel(ctx)
	h.stop = stop
	h.Listener().Connected() // The first pass starts at once.
	h.running.Go(func() { h.Run(running) })
	for cluster.Sleep(ctx, 5*time.Millisecond) {
		status := h.History()
		if status.Error != nil {
			return errors.New(*status.Error)
		}
		if status.ReconciledAt != nil {
			return nil
		}
	}
	return ctx.Err()
}

func (h *history) page(f jobs.Filter, items int) side {
	check := contains(fmt.Sprintf("[%d]", items))
	return side{Name: h.name, Check: check, Call: func(ctx context.Context) ([]byte, error) {
		list, err := h.List(ctx, h.viewer, f, "", scalePage)
		return fmt.Appendf(nil, "[%d]", len(list.Items)), err
	}}
}

func (h *history) stats() side {
	const jobsADay = int(24 * time.Hour / scaleInterval)
	day := jobs.Filter{Since: scaleStart(0), Until: scaleStart(jobsADay), Housekeeping: true}
	check := contains(fmt.Sprintf("[%d]", jobsADay))
	return side{Name: h.name, Check: check, Call: func(ctx context.Context) ([]byte, error) {
		stats, err := h.Stats(ctx, h.viewer, day, jobs.Buckets{Length: time.Hour})
		return fmt.Appendf(nil, "[%d]", stats.Total.Succeeded+stats.Total.Failed), err
	}}
}

const scaleInterval = 5 * time.Second

func scaleStart(i int) time.Time {
	return time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * scaleInterval)
}

// madeUpCache is a job cache of so many jobs, each on one of 20 minions, by five users. A tenth fail.
type madeUpCache int

func (madeUpCache) Direct() bool { return true }
func (madeUpCache) Close() error { return nil }

func (c madeUpCache) List(context.Context) (listing jobcache.Listing, _ error) {
	for i := int(c) - 1; i >= 0; i-- {
		listing.JIDs = append(listing.JIDs, normalize.JIDAt(scaleStart(i)))
	}
	return listing, nil
}

func (madeUpCache) Read(_ context.Context, jids []string) (batch jobcache.Batch, _ error) {
	for _, jid := range jids {
		started, _ := normalize.JIDTime(jid)
		i := started.Sub(scaleStart(0)) / scaleInterval
		r := rand.New(rand.NewPCG(uint64(i), 1))
		fun := []string{"test.ping", "cmd.run", "state.apply", "pkg.upgrade", "mysql.query"}[r.IntN(5)]
		host, role, retcode := r.IntN(10), "web", int64(r.IntN(10)/9)
		if fun == "mysql.query" {
			role = "db"
		}
		minion := fmt.Sprint(role, host)
		batch.Records = append(batch.Records, normalize.Record{
			Load: normalize.Load{
				JID: jid, Kind: api.KindLocal, Fun: []string{fun},
				Arg: []any{}, Tgt: minion, TgtType: "glob", Published: true,
				User: fmt.Sprint("user", r.IntN(5)), Minions: []string{minion},
				Metadata: value.NewMap("build", int64(i), "env", []string{"prod", "staging"}[host%2]),
			},
			Returns: []normalize.Return{{Minion: minion, Value: true, Retcode: retcode, At: started}},
		})
	}
	return batch, nil
}
