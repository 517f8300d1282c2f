package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Start sends a job as the caller, once, and returns when the master has accepted it. The master decides
// whether the caller may. With api.OutcomeUnknown the job may have started; with any other error it has not.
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
	if r.Key == "" {
		return s.send(ctx, caller.Identity(), r)
	}
	return s.startOnce(ctx, caller, r)
}

// claimJID refuses a jid that is in use. The master would accept it, and mix two jobs' returns and owners.
func (s *Service) claimJID(ctx context.Context, jid string) (release func(), err error) {
	release, err = s.claim(ctx, jid)
	if err != nil {
		return nil, err
	}
	if _, err = s.lookUp(ctx, jid); errors.Is(err, sql.ErrNoRows) {
		return release, nil
	}
	release()
	return nil, cmp.Or(err, api.Conflict.Errorf("the jid %s is already in use", jid))
}

// acceptance is the master's word that it has started a job, with what only its sender knows of it.
type acceptance struct {
	load            normalize.Load
	own             bool
	timeout, gather time.Duration
	// A wheel call's end comes with its acceptance: reply is that as an event, and result as a record.
	reply  *link.Event
	result normalize.Record
}

// launch is a job that is about to be sent.
type launch struct {
	run *Run
	// ownFun is the function of a call under saltgate's own identity, and otherwise empty.
	ownFun string
	// dispatch sends the job, and fills in the run's jid and minions.
	dispatch func() (acceptance, error)
}

// send starts a resolved request, and follows it.
func (s *Service) send(ctx context.Context, as link.Identity, r Request) (*Run, error) {
	if err := s.listening(ctx); err != nil {
		return nil, err
	}
	l := launch{run: s.newRun(r.Stream)}
	l.run.kind = r.Kind
	if as.IsSelf() {
		l.ownFun = value.Str(r.Fun)
	}
	l.dispatch = func() (acceptance, error) {
		// A job that has been sent is seen through to its acknowledgement, even if its caller leaves.
		a, err := s.dispatch(context.WithoutCancel(ctx), as, r, l.run)
		a.own, a.timeout, a.gather = as.IsSelf(), r.Timeout, r.GatherTimeout
		if err == nil && !normalize.ValidJID(l.run.JID) {
			err = s.cannotFollow(l.run.JID, invalidJID(l.run.JID))
		}
		return a, err
	}
	if err := s.tracking.launch(ctx, l); err != nil {
		return nil, err
	}
	return l.run, nil
}

func (s *Service) cannotFollow(jid string, cause error) error {
	s.Log.Error("an accepted job cannot be followed", "jid", jid, "error", cause)
	return api.OutcomeUnknown.Errorf("the master accepted job %s, which saltgate cannot follow; its log has the cause", jid)
}

// listening refuses a job whose returns nobody would hear. It gives a bus that has just changed a moment to connect.
func (s *Service) listening(ctx context.Context) error {
	const moment, pause = time.Second, 10 * time.Millisecond
	for {
		bus := s.tracking.busState()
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

func (s *Service) dispatch(ctx context.Context, as link.Identity, r Request, run *Run) (a acceptance, err error) {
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
		var result link.WheelResult
		result, err = s.Link.Wheel(ctx, as, r.call())
		run.JID = result.JID
		a.reply = &link.Event{Tag: masterTag(r.Kind, run.JID) + "/ret", Data: value.NewMap(
			"fun", "wheel."+r.call().Fun, "jid", run.JID, "tag", masterTag(r.Kind, run.JID), "user", as.User,
			"_stamp", time.Now().UTC().Format(value.StampLayout), "return", result.Return, "success", result.Success,
		)}
		a.result, _ = normalize.FromEvent(a.reply.Tag, a.reply.Data)
	}
	announcement := r.announcement(run.JID, as.User)
	record, _ := normalize.FromEvent(announcement.Tag, announcement.Data)
	a.load = record.Load
	if !s.Config.Current().Release.WrapsWheelCalls() {
		a.load.Uncached, a.result.Load.Uncached = false, false
	}
	return a, err
}
