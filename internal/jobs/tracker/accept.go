package tracker

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// Acceptance is the master's word that it has started a job, with what only the job's sender knows of it.
type Acceptance struct {
	Load normalize.Load
	// Own says that the job was sent under saltgate's own identity.
	Own bool
	// Timeout and Gather are the sender's. Zero means the master's setting.
	Timeout, Gather time.Duration
	// A wheel call's end comes with its acceptance: Reply is that as an event, and Result as a record.
	Reply  *link.Event
	Result normalize.Record
}

// State gives the job as the acceptance alone tells it.
func (a Acceptance) State() State {
	j := emptyJob()
	j.Own = a.Own
	j.learn(a.Load, api.ReturnPending)
	j.judge()
	return j.state()
}

// Launch is a job that is about to be sent.
type Launch struct {
	Waiter *Waiter
	// PrivateFun is the function of a job whose results are not for listeners, and otherwise empty.
	// That is a call under saltgate's own identity, or one that the master is told not to keep.
	PrivateFun string
	// Send sends the job.
	Send func() (Acceptance, error)
}

// NotFollowedError says that the master has accepted a job which the tracker could not take up.
type NotFollowedError struct {
	JID   string
	Cause error
}

func (e *NotFollowedError) Error() string { return "job " + e.JID + ": " + e.Cause.Error() }

// Launch sends a job, takes it up, and attaches its waiter. Its error is that of Send, or a NotFollowedError.
func (t *Tracker) Launch(ctx context.Context, l Launch) error {
	if l.PrivateFun != "" {
		release, err := t.Hold(ctx, l.PrivateFun)
		if err != nil {
			return err
		}
		defer release()
	}
	epoch := t.inbox.State().Epoch
	accepted, err := t.o.Streams.Send(l)
	if err != nil {
		return err
	}
	// The job has been sent, so it is taken up even if its caller has left.
	if _, err := t.Accept(context.WithoutCancel(ctx), accepted, epoch, l.Waiter); err != nil {
		l.Waiter.Close()
		return &NotFollowedError{JID: accepted.Load.JID, Cause: err}
	}
	return nil
}

// Accept merges a job that a gateway has started, and gives it as it then is. epoch is the bus's when it was sent.
// The waiter may be nil.
func (t *Tracker) Accept(ctx context.Context, a Acceptance, epoch uint64, w *Waiter) (summary.Job, error) {
	return withJob(ctx, t, a.Load.JID, func(j *job) (summary.Job, error) {
		if j == nil {
			j = t.newJob(a.Load.JID)
			t.begin(j, a.Load, epoch)
		}
		t.accept(j, a)
		if w != nil {
			j.attach(w)
		}
		return j.Job, nil
	})
}

func (t *Tracker) accept(j *job, a Acceptance) {
	j.Sent = true
	if a.Own {
		j.Own = true
		j.discardValues()
		j.endSurvey()
	}
	j.restart(cmp.Or(a.Timeout, j.timeout), cmp.Or(a.Gather, j.gather))
	j.learn(a.Load, api.ReturnPending)
	// The master's event may have trimmed the arguments, and does not mark a runner's keywords.
	j.Load.Arg = a.Load.Arg
	j.Load.Masked = a.Load.Masked
	t.notifier.reviseHeld(j)
	if a.Reply != nil {
		// The reply is whole, where the event may be trimmed.
		t.merge(j, a.Result, a.Reply)
		j.rereads = 0
	}
	t.touch(j)
}

// Claim records the owner of a job that saltgate sent without hearing the master's acknowledgement.
func (t *Tracker) Claim(ctx context.Context, jid, owner string) error {
	_, err := withJob(ctx, t, jid, func(j *job) (found bool, err error) {
		if j == nil {
			return false, sql.ErrNoRows
		}
		if j.Load.Owner == "" {
			j.Load.Owner = owner
			j.Sent = true
			t.touch(j)
		}
		return true, nil
	})
	return err
}

// Follow attaches a waiter to the job with this jid, or gives sql.ErrNoRows.
func (t *Tracker) Follow(ctx context.Context, jid string, w *Waiter) error {
	ctx, cancel := t.beginRead(ctx)
	defer cancel()
	if err := t.sync(ctx); err != nil {
		return err
	}
	_, err := withJob(ctx, t, jid, func(j *job) (found bool, err error) {
		if j == nil {
			return false, sql.ErrNoRows
		}
		if j.Status == api.JobRunning && !t.isCurrent(j) {
			t.touch(j)
		}
		j.attach(w)
		return true, nil
	})
	if err != nil {
		w.Close()
	}
	return err
}
