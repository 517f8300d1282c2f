package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Start sends a job as the caller, once, and returns when the master has accepted it. The master decides
// whether the caller may. With api.OutcomeUnknown the job may have started; with any other error it has not.
func (s *Service) Start(ctx context.Context, caller *auth.Caller, r Request) (run *Run, err error) {
	if r, err = r.resolved(s.Config.Current(), s.CheckTarget); err != nil {
		return nil, err
	}
	if err := s.permit(ctx, caller, r); err != nil {
		return nil, err
	}
	if r.JID != "" {
		release, err := s.claimJID(ctx, r.JID)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if r.Key == "" {
		return s.send(ctx, caller.Identity(), r)
	}
	return s.startOnce(ctx, caller, r)
}

// claimJID refuses a jid that is in use. The master would accept it, and mix two jobs' returns and owners.
func (s *Service) claimJID(ctx context.Context, jid string) (release func(), err error) {
	if release, err = s.claims.take(ctx, jid); err != nil {
		return nil, err
	}
	if _, err = s.lookUp(ctx, jid); errors.Is(err, sql.ErrNoRows) {
		return release, nil
	}
	release()
	return nil, cmp.Or(err, api.Conflict.Errorf("the jid %s is already in use", jid))
}

// acceptance is the master's word that it has started a job.
type acceptance struct {
	load normalize.Load
	// result is the end of a wheel call, which comes with its acceptance.
	result *master.Event
}

// send starts a resolved request, and follows it.
func (s *Service) send(ctx context.Context, as master.Identity, r Request) (*Run, error) {
	bus, err := s.listening(ctx)
	if err != nil {
		return nil, err
	}
	if as.IsSelf() {
		defer s.tracker.ownCall(value.Str(r.Fun))()
	}
	run := s.newRun(r.Stream)
	if r.Stream {
		// Returns can overtake the acknowledgement that names their jid.
		s.tracker.lock(ctx)
		s.tracker.sending[run] = struct{}{}
		s.tracker.unlock()
	}
	// A job that has been sent is seen through to its acknowledgement, even if its caller leaves.
	ctx = context.WithoutCancel(ctx)
	accepted, err := s.dispatch(ctx, as, r, run)
	s.tracker.lock(ctx)
	defer s.tracker.unlock()
	delete(s.tracker.sending, run)
	if err != nil {
		return nil, err
	}
	if err := s.tracker.accept(ctx, run, accepted, r, as.IsSelf(), bus.epoch); err != nil {
		s.Log.Error("an accepted job cannot be followed", "jid", run.JID, "error", err)
		return nil, api.OutcomeUnknown.Errorf("the master accepted job %s, which saltgate cannot follow; its log has the cause", run.JID)
	}
	return run, nil
}

// listening refuses a job whose returns nobody would hear. It gives a bus that has just changed a moment to connect.
func (s *Service) listening(ctx context.Context) (busState, error) {
	const moment, pause = time.Second, 10 * time.Millisecond
	for {
		bus := s.tracker.bus.now()
		if bus.connected || ctx.Err() != nil {
			return bus, ctx.Err()
		}
		if time.Since(bus.since) > moment {
			return bus, api.MasterUnavailable.Errorf("the master's event bus is not connected, so the job was not sent")
		}
		sleep(ctx, pause)
	}
}

func (s *Service) dispatch(ctx context.Context, as master.Identity, r Request, run *Run) (a acceptance, err error) {
	if r.Kind == api.KindLocal {
		p := r.publication()
		ack, err := s.Link.Publish(ctx, as, p)
		run.JID, run.Minions, run.Missing = ack.JID, ack.Minions, ack.Missing
		return acceptance{load: normalize.ParseLoad(ack.JID, value.NewMap(
			"fun", p.Fun, "arg", p.Arg, "tgt", p.Tgt, "tgt_type", p.TgtType, "user", as.User, "metadata", r.Metadata,
			"minions", value.FromStrings(ack.Minions), "missing", value.FromStrings(ack.Missing),
		))}, err
	}
	if r.Kind == api.KindRunner {
		run.JID, err = s.Link.Runner(ctx, as, r.call())
	} else {
		var result master.WheelResult
		result, err = s.Link.Wheel(ctx, as, r.call())
		run.JID = result.JID
		a.result = &master.Event{Tag: masterTag(r.Kind, run.JID) + "/ret", Data: value.NewMap(
			"fun", "wheel."+r.call().Fun, "jid", run.JID, "tag", masterTag(r.Kind, run.JID), "user", as.User,
			"_stamp", time.Now().UTC().Format("2006-01-02T15:04:05.000000"), "return", result.Return, "success", result.Success,
		)}
	}
	announcement := r.announcement(run.JID, as.User)
	record, _ := normalize.FromEvent(announcement.Tag, announcement.Data)
	a.load = record.Load
	return a, err
}

// accept merges a job that we have started, and attaches its run.
func (t *tracker) accept(ctx context.Context, run *Run, a acceptance, r Request, own bool, epoch uint64) error {
	if !normalize.ValidJID(run.JID) {
		return invalidJID(run.JID)
	}
	j, fresh, err := t.open(ctx, run.JID)
	if err != nil {
		return err
	}
	if fresh {
		j.begin(a.load, epoch, t.config.Current())
		j.note(&Change{kind: api.EventJobStarted})
	}
	if own {
		j.markOwn()
	}
	j.setTimeouts(cmp.Or(r.Timeout, j.timeout), cmp.Or(r.GatherTimeout, j.gather))
	j.learn(a.load, api.ReturnPending)
	// The master's event may have trimmed the arguments, and does not mark a runner's keywords.
	j.Load.Arg, j.Load.Masked = a.load.Arg, a.load.Masked
	run.queue = slices.DeleteFunc(run.queue, func(d delivery) bool { return d.load.JID != run.JID })
	if a.result != nil {
		// The reply is whole, where the event may be trimmed.
		record, _ := normalize.FromEvent(a.result.Tag, a.result.Data)
		err = t.merge(ctx, j, record, a.result)
		j.mends, run.queue = 0, nil
		run.push(delivery{load: j.Load, event: a.result})
	}
	run.attach(j)
	t.touch(j)
	return err
}
