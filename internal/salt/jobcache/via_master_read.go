package jobcache

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// jobsPerCall bounds the time of one runner. The template bounds the size of its answer.
	jobsPerCall = 256
	// probes is how many loads without minions show that a custom returner does not keep them.
	probes = 3
)

// masterRead is one Read in progress.
type masterRead struct {
	*viaMaster
	jobs  storedJobs
	ended map[string]time.Time
	// unread holds the jobs whose returns the returner failed to give.
	unread map[string]bool
	// alive says that the store has answered a listing since a read failed.
	alive bool
	// rendered says that the master has run our template.
	rendered bool
}

func (v *viaMaster) Read(ctx context.Context, jids []string) (Batch, error) {
	if v.cache.Unlistable {
		return Batch{}, nil
	}
	r := masterRead{viaMaster: v, jobs: storedJobs{}, ended: map[string]time.Time{}, unread: map[string]bool{}}
	var together []string
	for _, jid := range jids {
		load, suffices := v.listed(jid)
		switch {
		case isLookup(load):
			// Its result is a copy of other jobs, which each read would copy once more.
			r.jobs.addLoad(jid, load)
		case suffices:
			together = append(together, jid)
		default:
			if err := r.readOne(ctx, jid); err != nil {
				return Batch{}, err
			}
		}
	}
	for chunk := range slices.Chunk(together, jobsPerCall) {
		if err := r.readMany(ctx, chunk); err != nil {
			return Batch{}, err
		}
	}
	batch := r.jobs.batch(v.cache, jids)
	batch.Skipped += len(r.unread)
	for i := range batch.Records {
		record := &batch.Records[i]
		record.EndedAt = r.ended[record.Load.JID]
		record.Lossy = record.Lossy || r.unread[record.Load.JID]
	}
	return batch, nil
}

// listed gives a job's load from the listing, and whether that says all that get_load would.
func (v *viaMaster) listed(jid string) (load any, suffices bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// The template reads local_cache's own lists.
	mayKeepMinions := v.cache.KeepsMinions && v.cache.Name != "local_cache" ||
		v.cache.Custom && (v.withMinions > 0 || v.withoutMinions < probes)
	load = v.loads[jid]
	entry, _ := load.(*value.Map)
	return load, load != nil && !v.unbatched && (!mayKeepMinions || entry.Has("Minions"))
}

func isLookup(load any) bool {
	entry, _ := load.(*value.Map)
	return strings.HasPrefix(entry.Text("Function"), "runner.jobs.")
}

// readMany gets the returns of several jobs in one call. A bad record fails the call, so it is then halved.
func (r *masterRead) readMany(ctx context.Context, jids []string) error {
	if _, suffices := r.listed(jids[0]); len(jids) == 1 || !suffices {
		for _, jid := range jids {
			if err := r.readOne(ctx, jid); err != nil {
				return err
			}
		}
		return nil
	}
	answer, err := r.render(ctx, normalize.ReturnsTemplate, jids)
	if pairs, ok := answer.([]any); ok && len(pairs) <= len(jids) && !slices.ContainsFunc(pairs, notAPair) {
		return r.addPairs(ctx, jids, pairs)
	}
	if err := r.tolerate(ctx, err); err != nil {
		return err
	}
	if len(jids) > 2 && !r.canBatch(ctx, err) {
		r.mu.Lock()
		r.unbatched = true
		r.mu.Unlock()
	}
	if err := r.readMany(ctx, jids[:len(jids)/2]); err != nil {
		return err
	}
	return r.readMany(ctx, jids[len(jids)/2:])
}

func notAPair(v any) bool {
	pair, _ := v.([]any)
	return len(pair) != 2 || pair[0] == nil
}

// addPairs takes the template's answer for the first of these jobs, and goes on with those that it had no room for.
func (r *masterRead) addPairs(ctx context.Context, jids []string, pairs []any) error {
	for i, item := range pairs {
		pair, _ := item.([]any)
		job := r.jobs.job(jids[i])
		r.addListed(job.JID)
		job.Returns, _ = pair[0].(*value.Map)
		if lists, _ := pair[1].([]any); len(lists) > 0 && len(job.Loads) > 0 {
			job.Loads[0] = withMinions(job.Loads[0], lists)
		}
	}
	rest := jids[len(pairs):]
	if len(pairs) == 0 {
		if err := r.readOne(ctx, rest[0]); err != nil {
			return err
		}
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return nil
	}
	return r.readMany(ctx, rest)
}

// withMinions completes a listed load as jobs.list_job would. Each syndic has a list of its own.
func withMinions(load any, lists []any) *value.Map {
	var minions []any
	for _, list := range lists {
		minions = append(minions, value.FromStrings(value.Strings(list))...)
	}
	entry, _ := load.(*value.Map)
	entry = entry.Clone()
	if len(minions) > 0 {
		entry.Set("Minions", minions)
	}
	return entry
}

// canBatch tells a bad record from a master that forbids the template, or has the renderer turned off.
func (r *masterRead) canBatch(ctx context.Context, cause error) bool {
	if errors.Is(cause, api.Forbidden) {
		return false
	}
	if !r.rendered {
		answer, _ := r.render(ctx, normalize.ReturnsTemplate, nil)
		_, r.rendered = answer.([]any)
	}
	return r.rendered
}

func (r *masterRead) readOne(ctx context.Context, jid string) error {
	answer, err := r.salt.ReadRunner(ctx, link.Call{
		Fun: "jobs.list_job", Kwarg: value.NewMap("jid", jid, "ext_source", r.cache.Name),
	})
	if detail, _ := answer.(*value.Map); detail.Map("Result") != nil {
		if stored, found := normalize.StoredFromDetail(jid, detail); found {
			r.jobs[jid], r.ended[jid] = &stored, normalize.ParseJobTime(detail.Text("EndTime"))
			r.learn(detail)
		}
		return nil
	}
	if err := r.tolerate(ctx, err); err != nil {
		return err
	}
	// The runner also fails when only the load is missing or of a strange shape.
	answer, err = r.module(ctx, "ret.get_jid", r.cache.Name, jid)
	if err := r.tolerate(ctx, err); err != nil {
		return err
	}
	listed := r.addListed(jid)
	r.jobs.job(jid).Returns, _ = answer.(*value.Map)
	if r.jobs[jid].Returns == nil && listed {
		r.unread[jid] = true
	}
	return nil
}

// addListed takes a job's load from the listing, and reports whether the job is listed at all.
func (r *masterRead) addListed(jid string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	load, listed := r.loads[jid]
	if load != nil {
		entry, _ := load.(*value.Map)
		r.jobs.addLoad(jid, load)
		r.ended[jid] = normalize.ParseJobTime(entry.Text("EndTime"))
	}
	return listed
}

func (v *viaMaster) learn(detail *value.Map) {
	v.mu.Lock()
	defer v.mu.Unlock()
	fun := detail.Text("Function")
	if detail.Has("Minions") {
		v.withMinions++
	} else if !strings.HasPrefix(fun, "runner.") && !strings.HasPrefix(fun, "wheel.") {
		v.withoutMinions++
	}
}

// tolerate ignores the failure of a call if one bad job is the cause. A store that can still list its jobs shows that.
func (r *masterRead) tolerate(ctx context.Context, err error) error {
	if err != nil && !functionFailed(err) {
		return r.failure(nil, err)
	}
	if r.alive {
		return nil
	}
	_, err = r.List(ctx)
	r.alive = err == nil
	return err
}
