package jobs

import (
	"context"
	"errors"
	"io"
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

// ReadRunner implements master.Reader.
func (s *Service) ReadRunner(ctx context.Context, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindRunner})
}

// ReadWheel implements master.Reader.
func (s *Service) ReadWheel(ctx context.Context, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindWheel})
}

// ReadMinion implements master.Reader.
func (s *Service) ReadMinion(ctx context.Context, minion string, call link.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindLocal, Target: target.Spec{Tgt: []any{minion}, Type: target.List}})
}

func (s *Service) read(ctx context.Context, call link.Call, r Request) (any, error) {
	r.Fun, r.Arg, r.Kwarg, r.Stream = call.Fun, call.Arg, call.Kwarg, true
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
	epoch := s.tracking.busState().Epoch
	for deadline := time.Now().Add(readPatience); time.Now().Before(deadline); {
		waiting, cancel := context.WithTimeout(ctx, readGapPatience)
		e, err := run.Next(waiting)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return e, err
		}
		if bus := s.tracking.busState(); bus.Epoch != epoch && time.Since(bus.Since) > readGapPatience {
			break
		}
	}
	return link.Event{}, api.OutcomeUnknown
}
