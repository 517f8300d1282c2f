package returner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/config"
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
	// Sampled counts the newest jobs for minions that were read, and Provides what those tell.
	Sampled  int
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

// Provision counts the sampled jobs of which the cache tells one thing.
type Provision struct {
	What string
	Jobs int
}

var provisions = []struct {
	what string
	has  func(normalize.Record) bool
}{
	{"a verdict", func(r normalize.Record) bool { return normalize.JobStatus(r.Counts()) != api.JobUnknown }},
	{"who was targeted", func(r normalize.Record) bool { return r.Load.Minions != nil }},
	{"the target", func(r normalize.Record) bool { return r.Load.Tgt != nil }},
	{"the arguments", func(r normalize.Record) bool { return r.Load.Arg != nil }},
	{"each return's retcode", everyReturn(func(ret normalize.Return) bool { return ret.Retcode != nil })},
	{"each return's time", everyReturn(func(ret normalize.Return) bool { return !ret.At.IsZero() })},
}

func everyReturn(has func(normalize.Return) bool) func(normalize.Record) bool {
	return func(r normalize.Record) bool {
		return !slices.ContainsFunc(r.Returns, func(ret normalize.Return) bool { return !has(ret) })
	}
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
	batch, err := reader.Read(ctx, listing.JIDs[:min(sample, len(listing.JIDs))])
	if err != nil {
		return report, err
	}
	if report.Jobs, report.Skipped = len(listing.JIDs), listing.Skipped+batch.Skipped; report.Jobs > 0 {
		report.Oldest, _ = normalize.JIDTime(listing.JIDs[report.Jobs-1])
	}
	report.count(batch.Records)
	report.Losses = losses(m, sources, listing)
	return report, nil
}

func (r *Report) count(records []normalize.Record) {
	records = slices.DeleteFunc(records, func(record normalize.Record) bool { return record.Load.Kind != api.KindLocal })
	r.Sampled = len(records)
	for _, p := range provisions {
		provision := Provision{What: p.what}
		for _, record := range records {
			if p.has(record) {
				provision.Jobs++
			}
		}
		r.Provides = append(r.Provides, provision)
	}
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
	note(!value.Truthy(m.Opts.Get("job_cache")) && !external, "Every return, because job_cache is off.")
	note(external, "Runner, wheel and salt-call jobs, which Salt does not store under ext_job_cache.")
	note(!external && !value.Truthy(m.Opts.Get("runner_returns")), "Some runner jobs, because runner_returns is off.")
	note(all(func(c normalize.Cache) bool { return !c.Custom && !c.KeepsMinions }),
		"Who was targeted. A job without a failure is unknown, unless its target names its minions and all answered.")
	note(!external && Configured(m).Overwrites, "The target, because each return replaces the job's load.")
	note(all(func(c normalize.Cache) bool { return c.Lossy }), "Some returns. A minion without one is unknown, not silent.")
	note(listing.Partial, "Jobs that it may hold and did not list.")
	for _, s := range sources {
		via, _ := s.Reader.(*viaMaster)
		note(via != nil && via.unformatted, "Salt's own jobs.list_jobs, which fails on what "+s.name+".get_jids gives.")
	}
	return notes
}
