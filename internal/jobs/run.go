package jobs

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// busPatience is how long a waiter sits out a lost bus.
	busPatience = 10 * time.Second
	// firstPage is the number of returns that come with a result.
	firstPage = 100
)

// Run follows one job until it is first over. One goroutine at a time may wait on it, and it must be closed.
type Run struct {
	JID string
	// Minions are those that the master expected to answer. Missing are listed ids that have no key.
	Minions, Missing []string

	service *Service
	stream  bool
	// kind is set in a run that sends its job.
	kind api.JobKind
	wake wake.Signal

	// mu is the lock of the tracker or the replica, and guards the rest.
	mu *sync.Mutex
	// askLeader is set on a replica. It is called before each pause of a wait, which its error ends. leave is called by Close.
	askLeader func() error
	leave     func()
	job       *job
	queue     []delivery
	// end is the job as it was when it was over, and page its returns, if they were few and at hand.
	end  *summary
	page []index.Return
}

// delivery is a return on its way to a run.
type delivery struct {
	load normalize.Load
	ret  normalize.Return
	// event is nil for a return from the job cache.
	event *link.Event
}

func (s *Service) newRun(stream bool) *Run {
	return &Run{service: s, stream: stream, wake: wake.NewSignal()}
}

// Follow gives a run on an indexed job, or api.NotFound. It checks no rights, and the run streams nothing.
func (s *Service) Follow(ctx context.Context, jid string) (*Run, error) {
	_, err := s.lookUp(ctx, jid)
	run := s.newRun(false)
	run.JID = jid
	if err == nil {
		err = s.tracking.follow(ctx, run)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, noJob(jid)
	} else if err != nil {
		return nil, err
	}
	run.locked(func() {
		run.Missing, run.Minions = run.job.Load.Missing, run.job.minions(func(s *slot) bool { return s.Predicted })
	})
	return run, nil
}

// named drops the returns of other jobs, which the run was given while its jid was not known.
// The reply to a wheel call takes the place of its event, which may be trimmed.
func (r *Run) named(a acceptance) {
	r.queue = slices.DeleteFunc(r.queue, func(d delivery) bool { return d.load.JID != r.JID })
	if a.reply != nil {
		r.push(delivery{load: a.load, ret: normalize.Return{Minion: normalize.Master}, event: a.reply})
	}
}

// pushEarly keeps a return that may be of the run's job, whose jid is not known yet. That of a wheel call is in its reply.
func (r *Run) pushEarly(d delivery) {
	if d.load.Kind == r.kind && r.kind != api.KindWheel {
		r.push(d)
	}
}

func (r *Run) push(d delivery) {
	if r.stream && r.end == nil {
		r.queue = append(r.queue, d)
		r.wake.Raise()
	}
}

func (r *Run) finish(j *job) {
	if r.end != nil {
		return
	}
	r.end = new(j.summary)
	r.wake.Raise()
	if len(j.slots) > firstPage {
		return
	}
	for _, minion := range j.minions(every) {
		s := j.slots[minion]
		if s.Answered && s.Body == nil {
			r.page = nil
			return
		}
		r.page = append(r.page, s.Return)
	}
}

// Close stops following the job, which goes on.
func (r *Run) Close() { r.locked(r.leave) }

func (r *Run) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// Next gives the event of the next return as Salt sent it, secrets included, or io.EOF when the job is over.
// It needs Request.Stream. Its other errors are those of Wait.
func (r *Run) Next(ctx context.Context) (link.Event, error) {
	var next *delivery
	err := r.await(ctx, func() bool {
		if len(r.queue) > 0 {
			next = new(r.queue[0])
			r.queue[0], r.queue = delivery{}, r.queue[1:]
		}
		return next != nil || r.end != nil
	})
	switch {
	case err != nil:
		return link.Event{}, err
	case next == nil:
		return link.Event{}, io.EOF
	}
	return next.asEvent(), nil
}

// Wait gives the job once it is over. It fails with api.OutcomeUnknown when the bus has been
// lost for a while; the job is still followed, and Wait may be called again.
func (r *Run) Wait(ctx context.Context) (api.Job, error) {
	if err := r.await(ctx, func() bool { return r.end != nil }); err != nil {
		return api.Job{}, err
	}
	return r.end.view(nil), nil
}

// await returns when ready, which it calls under the run's lock, gives true.
func (r *Run) await(ctx context.Context, ready func() bool) error {
	for began := time.Now(); ; {
		var done bool
		var err error
		r.locked(func() {
			if done = ready(); !done && r.askLeader != nil {
				err = r.askLeader()
			}
		})
		if done || err != nil {
			return err
		}
		if bus := r.service.tracking.busState(); !bus.Connected && time.Since(later(bus.Since, began)) > busPatience {
			return api.OutcomeUnknown.Errorf("the master accepted job %s and then went away; read the job later", r.JID)
		}
		select {
		case <-r.wake:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Job gives the job as it is now.
func (r *Run) Job() api.Job {
	var now summary
	r.locked(func() { now = r.job.summary })
	return now.view(nil)
}

// Statuses gives the present status of each minion.
func (r *Run) Statuses() map[string]api.ReturnStatus {
	statuses := map[string]api.ReturnStatus{}
	r.locked(func() {
		for minion, s := range r.job.slots {
			statuses[minion] = s.Status
		}
	})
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
	returns := api.ReturnList{}
	if r.page == nil {
		returns, err = r.service.Returns(ctx, caller, r.JID, ReturnQuery{Limit: firstPage})
	}
	for _, stored := range r.page {
		returns.Items = append(returns.Items, r.service.describe(r.end, stored, caller))
	}
	if job.Kind != api.KindLocal && len(returns.Items) == 1 && !r.end.audience().ShowsOtherJobs {
		if e, err := r.Next(ctx); err == nil && !normalize.Trimmed(e.Data.Get("return")) {
			returns.Items[0].Value = value.JSON(normalize.CutTraceback(e.Data.Get("return")))
		}
	}
	job.Returns = &returns
	return job, err
}

// asEvent gives the return's event, and rebuilds one that the bus missed.
func (d delivery) asEvent() link.Event {
	if d.event != nil {
		return *d.event
	}
	jid, fun := d.load.JID, (&summary{Load: d.load}).fun()
	data := value.NewMap("jid", jid, "user", d.load.User, "return", d.ret.Value, "retcode", d.ret.Retcode, "success", d.ret.Success)
	if d.load.Kind != api.KindLocal {
		data.Set("fun", string(d.load.Kind)+"."+fun)
		return link.Event{Tag: masterTag(d.load.Kind, jid) + "/ret", Data: data}
	}
	data.Set("fun", fun)
	data.Set("id", d.ret.Minion)
	if d.ret.Out != "" {
		data.Set("out", d.ret.Out)
	}
	return link.Event{Tag: "salt/job/" + jid + "/ret/" + d.ret.Minion, Data: data}
}
