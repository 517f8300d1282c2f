package jobs

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// busPatience is how long a waiting caller sits out a lost bus.
const busPatience = 10 * time.Second

// Run follows one job until it is first over. One goroutine at a time may wait on it, and it must be closed.
type Run struct {
	JID string
	// Minions are those that the master expected to answer. Missing are listed ids that have no key.
	Minions, Missing []string

	service *Service
	waiter  *tracker.Waiter
}

// Follow gives a run on an indexed job, or api.NotFound. It checks no rights, and the run streams nothing.
func (s *Service) Follow(ctx context.Context, jid string) (*Run, error) {
	run := &Run{JID: jid, service: s, waiter: tracker.NewWaiter()}
	_, err := s.lookUp(ctx, jid)
	if err == nil {
		err = s.tracking.Follow(ctx, jid, run.waiter)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, noJob(jid)
	}
	if err != nil {
		return nil, err
	}
	state, _ := run.waiter.State()
	run.Missing = state.Job.Load.Missing
	run.Minions = []string{}
	for _, slot := range state.Roster {
		if slot.Predicted {
			run.Minions = append(run.Minions, slot.Minion)
		}
	}
	slices.Sort(run.Minions)
	return run, nil
}

// Close stops following the job, which goes on.
func (r *Run) Close() { r.waiter.Close() }

// Next gives the event of the next return as Salt sent it, secrets included, or io.EOF when the job is over.
// It needs Request.Stream. Its other errors are those of Wait.
func (r *Run) Next(ctx context.Context) (link.Event, error) {
	began := time.Now()
	for {
		next, over := r.waiter.Next()
		if next != nil {
			return eventOf(*next), nil
		}
		if over {
			return link.Event{}, io.EOF
		}
		if err := r.pause(ctx, began); err != nil {
			return link.Event{}, err
		}
	}
}

// Wait gives the job once it is over. It fails with api.OutcomeUnknown when the bus has been
// lost for a while; the job is still followed, and Wait may be called again.
func (r *Run) Wait(ctx context.Context) (api.Job, error) {
	began := time.Now()
	for {
		state, over := r.waiter.State()
		if over {
			return state.Job.Describe(true), nil
		}
		if err := r.pause(ctx, began); err != nil {
			return api.Job{}, err
		}
	}
}

// pause returns when the waiter may have changed. began is when the caller started to wait.
func (r *Run) pause(ctx context.Context, began time.Time) error {
	if r.waiter.OnWait != nil {
		if err := r.waiter.OnWait(); err != nil {
			return err
		}
	}
	bus := r.service.tracking.BusState()
	if !bus.Connected && time.Since(bus.Since) > busPatience && time.Since(began) > busPatience {
		return api.OutcomeUnknown.Errorf("the master accepted job %s and then went away; read the job later", r.JID)
	}
	select {
	case <-r.waiter.Changed():
		return nil
	case <-time.After(time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Job gives the job as it is now, or as it was when it was first over.
func (r *Run) Job() api.Job {
	state, _ := r.waiter.State()
	return state.Job.Describe(true)
}

// Statuses gives each minion's status at the job's end. Before that, it gives those from when the run was made.
func (r *Run) Statuses() map[string]api.ReturnStatus {
	state, _ := r.waiter.State()
	statuses := make(map[string]api.ReturnStatus, len(state.Roster))
	for _, slot := range state.Roster {
		statuses[slot.Minion] = slot.Status
	}
	return statuses
}

// Result is Wait with the first page of returns, for the caller who started the job.
// A streamed runner or wheel job shows its value unmasked, as that may be the only copy of a new key;
// but not one that reads other jobs, whose secrets are not the caller's.
func (r *Run) Result(ctx context.Context, caller *auth.Caller) (api.Job, error) {
	job, err := r.Wait(ctx)
	if err != nil {
		return job, err
	}
	end, _ := r.waiter.State()
	returns := api.ReturnList{}
	if end.Page == nil {
		returns, err = r.service.Returns(ctx, caller, r.JID, ReturnQuery{Limit: tracker.PageSize})
	}
	seen := r.service.viewOf(ctx, caller, &end.Job)
	for _, stored := range end.Page {
		returns.Items = append(returns.Items, r.service.describe(seen, stored))
	}
	if job.Kind != api.KindLocal && len(returns.Items) == 1 && !end.Job.Load.ShowsOtherJobs() {
		e, err := r.Next(ctx)
		if err == nil && !normalize.Trimmed(e.Data.Get("return")) {
			returns.Items[0].Value = value.JSON(normalize.CutTraceback(e.Data.Get("return")))
		}
	}
	job.Returns = &returns
	return job, err
}

// eventOf gives a return's event, and rebuilds one that the bus missed.
func eventOf(d tracker.Delivery) link.Event {
	if d.Event != nil {
		return *d.Event
	}
	load, ret := d.Load, d.Return
	fun := (&summary.Job{Load: load}).Fun()
	data := value.NewMap(
		"jid", load.JID, "user", load.User, "return", ret.Value, "retcode", ret.Retcode, "success", ret.Success)
	if load.Kind != api.KindLocal {
		data.Set("fun", string(load.Kind)+"."+fun)
		return link.Event{Tag: masterTag(load.Kind, load.JID) + "/ret", Data: data}
	}
	data.Set("fun", fun)
	data.Set("id", ret.Minion)
	if ret.Out != "" {
		data.Set("out", ret.Out)
	}
	return link.Event{Tag: "salt/job/" + load.JID + "/ret/" + ret.Minion, Data: data}
}
