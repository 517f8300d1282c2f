package jobs

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

const (
	// A read of our own is given up after readPatience, or readGapPatience after a gap that may have swallowed its answer.
	readPatience    = 10 * time.Minute
	readGapPatience = 30 * time.Second
)

// ReadRunner implements link.Reader.
func (s *Service) ReadRunner(ctx context.Context, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindRunner})
}

// ReadWheel implements link.Reader.
func (s *Service) ReadWheel(ctx context.Context, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindWheel})
}

// ReadMinion implements link.Reader.
func (s *Service) ReadMinion(ctx context.Context, minion string, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindLocal, Target: listOf([]string{minion})})
}

// askMinions publishes a function under saltgate's own identity. The answers come over the bus.
func (s *Service) askMinions(ctx context.Context, minions []string, fun string, arg ...any) error {
	return s.ask(ctx, listOf(slices.Compact(slices.Sorted(slices.Values(minions)))), fun, arg)
}

// askFleet is askMinions for all of them, those below syndics included.
func (s *Service) askFleet(ctx context.Context, fun string, arg ...any) error {
	return s.ask(ctx, target.Spec{Tgt: "*", Type: target.Glob}, fun, arg)
}

func (s *Service) ask(ctx context.Context, whom target.Spec, fun string, arg []any) error {
	run, err := s.send(ctx, link.Self(), Request{Kind: api.KindLocal, Fun: fun, Arg: arg, Target: whom})
	if errors.Is(err, api.NoMatch) { // Their keys are gone, so they will stay silent.
		return nil
	}
	if err != nil {
		return err
	}
	run.Close()
	return nil
}

func (s *Service) read(ctx context.Context, call link.Call, r Request) (any, error) {
	r.Fun = call.Fun
	r.Arg = call.Arg
	r.Kwarg = call.Kwarg
	r.Stream = true
	run, err := s.send(ctx, link.Self(), r)
	var e link.Event
	if err == nil {
		defer run.Close()
		e, err = s.firstReturn(ctx, run)
	}
	switch {
	case errors.Is(err, api.OutcomeUnknown): // A read changes nothing, so it may be tried again.
		return nil, api.MasterUnavailable.Errorf("the master did not answer %s", call.Fun)
	case errors.Is(err, io.EOF):
		return nil, api.Unavailable.Errorf("nobody answered %s", call.Fun)
	case err != nil:
		return nil, err
	}
	return normalize.Result(e.Tag, e.Data)
}

func (s *Service) firstReturn(ctx context.Context, run *Run) (link.Event, error) {
	epoch := s.tracking.BusState().Epoch
	for deadline := time.Now().Add(readPatience); time.Now().Before(deadline); {
		waiting, cancel := context.WithTimeout(ctx, readGapPatience)
		e, err := run.Next(waiting)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return e, err
		}
		if bus := s.tracking.BusState(); bus.Epoch != epoch && time.Since(bus.Since) > readGapPatience {
			break
		}
	}
	return link.Event{}, api.OutcomeUnknown
}
