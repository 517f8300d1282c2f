package jobs

import (
	"context"
	"errors"
	"io"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// ReadRunner implements master.Reader.
func (s *Service) ReadRunner(ctx context.Context, call master.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindRunner})
}

// ReadWheel implements master.Reader.
func (s *Service) ReadWheel(ctx context.Context, call master.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindWheel})
}

// ReadMinion implements master.Reader.
func (s *Service) ReadMinion(ctx context.Context, minion string, call master.Call) (any, error) {
	return s.read(ctx, call, Request{Kind: api.KindLocal, Target: target.Spec{Tgt: []any{minion}, Type: target.List}})
}

func (s *Service) read(ctx context.Context, call master.Call, r Request) (any, error) {
	r.Fun, r.Arg, r.Kwarg, r.Stream = call.Fun, call.Arg, call.Kwarg, true
	run, err := s.send(ctx, master.Self(), r)
	var e master.Event
	if err == nil {
		defer run.Close()
		e, err = run.Next(ctx)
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
