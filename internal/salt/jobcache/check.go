package jobcache

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// The number of the newest jobs that a check reads, directly and through the master.
const (
	directSample = 500
	masterSample = 20
)

// Report says what a job cache provides and loses.
type Report struct {
	Stores []Store
	// Jobs counts the listed jobs, of which the oldest started at Oldest.
	Jobs    int
	Oldest  time.Time
	Skipped int
	// Provides is what the newest jobs for minions tell. It is empty if there are none.
	Provides []Provision
	// Losses say what this set-up is known to lose, and what follows from it.
	Losses []string
}

// Store is one of the stores that make up the job cache.
type Store struct {
	Name string
	// Indirect says why the store is read through the master. It is nil for a direct reader.
	Indirect error
}

// Provision says of how many of the sampled jobs, or of their returns, the cache tells one thing.
type Provision struct {
	What      string
	Known, Of int
}

func provision[T any](what string, items []T, known func(T) bool) Provision {
	p := Provision{What: what, Of: len(items)}
	for _, item := range items {
		if known(item) {
			p.Known++
		}
	}
	return p
}

// Check reads the newest jobs of the configured cache. If that fails, the report still names the stores.
func Check(ctx context.Context, m *config.Master, salt Salt) (report Report, err error) {
	sources, err := openSources(m, salt)
	if err != nil {
		return report, err
	}
	reader := readers(sources)
	defer func() { err = errors.Join(err, reader.Close()) }()
	for _, s := range sources {
		report.Stores = append(report.Stores, Store{s.name, s.indirect})
	}
	listing, err := reader.List(ctx)
	if err != nil {
		return report, err
	}
	sample := directSample
	if !reader.Direct() {
		sample = masterSample
	}
	report.Jobs, report.Skipped = len(listing.JIDs), listing.Skipped
	if report.Jobs > 0 {
		report.Oldest, _ = normalize.JIDTime(listing.JIDs[report.Jobs-1])
	}
	report.Losses = losses(m, sources, listing)
	err = report.sample(ctx, reader, listing.JIDs[:min(sample, len(listing.JIDs))])
	return report, err
}

// sample reads some jobs, and holds only one large one at a time.
func (r *Report) sample(ctx context.Context, reader Reader, jids []string) error {
	var earlier []normalize.Return
	return Stream(ctx, reader, jids, func(batch Batch) error {
		r.Skipped += batch.Skipped
		for _, job := range batch.Records {
			job.Returns = append(earlier, job.Returns...)
			earlier = nil
			if batch.Unfinished {
				earlier = job.Returns
			} else if job.Load.Kind == api.KindLocal {
				r.count(job)
			}
		}
		return nil
	})
}

func (r *Report) count(job normalize.Record) {
	jobs := []normalize.Record{job}
	counts := []Provision{
		provision("a verdict", jobs, func(r normalize.Record) bool {
			return normalize.JobStatus(r.Counts()) != api.JobUnknown
		}),
		provision("who was targeted", jobs, func(r normalize.Record) bool { return r.Load.KnowsTargeted() }),
		provision("the target", jobs, func(r normalize.Record) bool { return r.Load.Tgt != nil }),
		provision("the arguments", jobs, func(r normalize.Record) bool { return r.Load.Arg != nil }),
		provision("a return's retcode", job.Returns, func(r normalize.Return) bool { return r.Retcode != nil }),
		provision("a return's time", job.Returns, func(r normalize.Return) bool { return !r.At.IsZero() }),
	}
	for i, before := range r.Provides {
		counts[i].Known += before.Known
		counts[i].Of += before.Of
	}
	r.Provides = counts
}

func losses(m *config.Master, sources []source, listing Listing) (notes []string) {
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	all := func(is func(normalize.Cache) bool) bool {
		return !slices.ContainsFunc(sources, func(s source) bool { return !is(cacheOf(m, s.name)) })
	}
	external := m.Opts.Text("ext_job_cache") != ""
	// Under multi_returner even local_cache has its loads replaced.
	targetLost := !external && Configured(m).Overwrites && all(func(c normalize.Cache) bool {
		return c.Overwrites || c.KeepsMinions
	})
	note(!value.Truthy(m.Opts.Get("job_cache")) && !external, "Every return, because job_cache is off.")
	note(external, "Runner and wheel jobs, which Salt does not store under ext_job_cache.")
	note(!external && !value.Truthy(m.Opts.Get("runner_returns")), "Some runner jobs, because runner_returns is off.")
	minionsSuffice := !all(func(c normalize.Cache) bool { return !c.MinionsSuffice })
	note(all(func(c normalize.Cache) bool { return !c.Custom && !c.KeepsMinions }) || targetLost && !minionsSuffice,
		"Who was targeted. A job without a failure is unknown, unless its target names its minions and all answered.")
	note(targetLost, "The target, because each return replaces the job's load.")
	note(targetLost && minionsSuffice,
		"A listed id that had no key. A job is judged by the minions that the master expected.")
	note(all(func(c normalize.Cache) bool { return c.Lossy }), "Some returns. A minion without one is unknown, not silent.")
	note(listing.Partial, "Jobs that it may hold and did not list.")
	for _, s := range sources {
		via, _ := s.Reader.(*viaMaster)
		note(via != nil && via.unformatted, "Salt's own jobs.list_jobs, which fails on what "+s.name+".get_jids gives.")
	}
	return notes
}
