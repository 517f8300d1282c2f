package jobs

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Start sends a job as the caller, once, and returns when the master has accepted it. The master decides
// whether the caller may. With api.OutcomeUnknown the job may have started; with any other error it has not.
// Nothing is sent once ctx has ended.
func (s *Service) Start(ctx context.Context, caller *auth.Caller, r Request) (run *Run, err error) {
	r, err = r.resolved(s.Config.Current(), s.CheckTarget)
	if err != nil {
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
	r.owner = caller.Principal()
	if r.Key != "" {
		return s.startOnce(ctx, caller, r)
	}
	run, err = s.send(ctx, caller.Identity(), r)
	if err == nil && !caller.Rights().ReadsAllJobs() {
		// Only the index knows the job's owner, so a crash before the write would hide the job from this caller.
		_ = s.tracking.CatchUp(ctx) // If this fails, the job is written a moment later.
	}
	return run, err
}

// claimJID refuses a jid that is in use. The master would accept it, and mix two jobs' returns and owners.
func (s *Service) claimJID(ctx context.Context, jid string) (release func(), err error) {
	release, err = s.claim(ctx, jid)
	if err != nil {
		return nil, err
	}
	_, err = s.lookUp(ctx, jid)
	if errors.Is(err, sql.ErrNoRows) {
		return release, nil
	}
	release()
	if err != nil {
		return nil, err
	}
	return nil, api.Conflict.Errorf("the jid %s is already in use", jid)
}

// send starts a resolved request, and follows it.
func (s *Service) send(ctx context.Context, as link.Identity, r Request) (*Run, error) {
	if err := s.awaitBus(ctx); err != nil {
		return nil, err
	}
	run := &Run{service: s, waiter: tracker.NewWaiter()}
	if r.Stream {
		run.waiter = tracker.NewStreamingWaiter(r.Kind)
	}
	l := tracker.Launch{Waiter: run.waiter}
	dispatch := func(ctx context.Context) (tracker.Acceptance, error) { return s.dispatch(ctx, as, r, run) }
	// A link gives up a caller's job that it has not sent yet when ctx ends, and sees any other through.
	l.Send = func() (tracker.Acceptance, error) { return link.WhileWanted(ctx, dispatch) }
	if as.IsSelf() || r.noCache() {
		l.PrivateFun = strings.Join(r.load().Fun, ",")
	}
	if as.IsSelf() {
		// Only its acknowledgement marks the job as saltgate's own, and so keeps its results from listeners.
		l.Send = func() (tracker.Acceptance, error) { return dispatch(context.WithoutCancel(ctx)) }
	}

	err := s.tracking.Launch(ctx, l)
	if lost, ok := errors.AsType[*tracker.NotFollowedError](err); ok {
		s.Log.Error("an accepted job cannot be followed", "jid", lost.JID, "error", lost.Cause)
		return nil, api.OutcomeUnknown.Errorf(
			"the master accepted job %s, which saltgate cannot follow; its log has the cause", lost.JID)
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

// awaitBus refuses a job whose returns nobody would hear. It gives a bus that has just changed a moment to connect.
func (s *Service) awaitBus(ctx context.Context) error {
	const moment, pause = time.Second, 10 * time.Millisecond
	for {
		bus := s.tracking.BusState()
		if bus.Connected || ctx.Err() != nil {
			return ctx.Err()
		}
		if s.BusRefusal != nil {
			if err := s.BusRefusal(); err != nil {
				return err
			}
		}
		if time.Since(bus.Since) > moment {
			return api.MasterUnavailable.Errorf("the master's event bus is not connected, so the job was not sent")
		}
		cluster.Sleep(ctx, pause)
	}
}

// dispatch hands the request to the link, and fills in the run's jid and minions.
func (s *Service) dispatch(ctx context.Context, as link.Identity, r Request, run *Run) (a tracker.Acceptance, err error) {
	if r.Kind == api.KindLocal {
		a, err = s.publish(ctx, as, r, run)
	} else {
		a, err = s.callMaster(ctx, as, r, run)
	}
	if err != nil {
		return a, err
	}
	if !normalize.ValidJID(run.JID) {
		return a, &tracker.NotFollowedError{JID: run.JID, Cause: invalidJID(run.JID)}
	}
	a.Own = as.IsSelf()
	a.Load.Owner = r.owner
	a.Load.NoCache = r.noCache()
	a.Timeout = r.Timeout
	a.Gather = r.GatherTimeout
	return a, nil
}

// pings end as soon as they begin, and may run twice. A start event would only double their load on the master.
var pings = []string{"test.ping", "test.version", tracker.FindJob, tracker.RunningJobs}

func (s *Service) publish(ctx context.Context, as link.Identity, r Request, run *Run) (tracker.Acceptance, error) {
	p := r.publication()
	if !as.IsSelf() && s.Config.Current().Release.FiresStartEvents() && !slices.Contains(pings, r.call().Fun) {
		p.Options.Set("start_event", true)
	}
	ack, err := s.Link.Publish(ctx, as, p)
	if err != nil {
		return tracker.Acceptance{}, err
	}
	run.JID = ack.JID
	run.Minions = ack.Minions
	run.Missing = ack.Missing
	load := normalize.ParseLoad(ack.JID, value.NewMap(
		"fun", p.Fun, "arg", p.Arg, "tgt", p.Tgt, "tgt_type", p.TgtType, "user", as.User, "metadata", r.Metadata,
		"minions", value.FromStrings(ack.Minions), "missing", value.FromStrings(ack.Missing),
	))
	return tracker.Acceptance{Load: load}, nil
}

// callMaster starts a runner, or runs a wheel function to its end.
func (s *Service) callMaster(ctx context.Context, as link.Identity, r Request, run *Run) (a tracker.Acceptance, err error) {
	if r.Kind == api.KindRunner {
		run.JID, err = s.Link.Runner(ctx, as, r.call())
	} else {
		var result link.WheelResult
		result, err = s.Link.Wheel(ctx, as, r.call())
		run.JID = result.JID
		a.Reply = wheelReply(r.call().Fun, as.User, result)
		a.Result, _ = normalize.FromEvent(a.Reply.Tag, a.Reply.Data)
	}
	if err != nil {
		return a, err
	}
	announcement := r.announcement(run.JID, as.User)
	record, _ := normalize.FromEvent(announcement.Tag, announcement.Data)
	a.Load = record.Load
	if !s.Config.Current().Release.WrapsWheelCalls() {
		a.Load.Uncached = false
		a.Result.Load.Uncached = false
	}
	return a, nil
}

// wheelReply gives the result of a wheel call as the event that ends it.
func wheelReply(fun, user string, result link.WheelResult) *link.Event {
	tag := masterTag(api.KindWheel, result.JID)
	return &link.Event{Tag: tag + "/ret", Data: value.NewMap(
		"fun", "wheel."+fun, "jid", result.JID, "tag", tag, "user", user,
		"_stamp", time.Now().UTC().Format(value.StampLayout), "return", result.Return, "success", result.Success,
	)}
}
