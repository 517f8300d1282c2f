package returner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// jobsPerCall bounds one answer of the master, which it also stores as a job.
	jobsPerCall = 100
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
		record.EndedAt, record.Lossy = r.ended[record.Load.JID], record.Lossy || r.unread[record.Load.JID]
	}
	return batch, nil
}

// listed gives a job's load from the listing, and whether that says all that get_load would.
func (v *viaMaster) listed(jid string) (load any, suffices bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	mayKeepMinions := v.cache.KeepsMinions || v.cache.Custom && (v.withMinions > 0 || v.withoutMinions < probes)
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
	if all, _ := answer.([]any); len(all) == len(jids) && !slices.Contains(all, nil) {
		for i, jid := range jids {
			r.addListed(jid)
			r.jobs.job(jid).Returns, _ = all[i].(*value.Map)
		}
		return nil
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
	answer, err := r.salt.ReadRunner(ctx, master.Call{Fun: "jobs.list_job", Kwarg: value.NewMap("jid", jid, "ext_source", r.cache.Name)})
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
	if r.jobs.job(jid).Returns, _ = answer.(*value.Map); r.jobs[jid].Returns == nil && listed {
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
		r.jobs.addLoad(jid, load)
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

// tolerate passes over a call that failed because of one job, which a store that still lists its jobs shows.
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
