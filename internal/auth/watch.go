package auth

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

// WhileValid gives a context that ends with the caller's login, for a stream.
func (s *Service) WhileValid(ctx context.Context, caller *Caller) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, caller.ExpiresAt())
	w := &watcher{caller, cancel}
	s.watchers.Store(w, nil)
	context.AfterFunc(ctx, func() { s.watchers.Delete(w) })
	if s.ended(ctx, caller) { // It may have ended since the request was authenticated.
		cancel()
	}
	return ctx, cancel
}

func (s *Service) ended(ctx context.Context, caller *Caller) bool {
	if caller.LoginID == "" {
		return s.stillValid(ctx, caller) != nil
	}
	_, err := s.Resume(ctx, caller.LoginID)
	return errors.Is(err, api.Unauthenticated)
}

// Run ends the streams of logins that the master has dropped, and clears out what has expired, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ticker := time.Tick(recheckAfter); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		}
		verdicts := map[*Caller]bool{}
		s.watchers.cancel(func(caller *Caller) bool {
			if _, known := verdicts[caller]; !known {
				verdicts[caller] = ctx.Err() == nil && s.ended(ctx, caller)
			}
			return verdicts[caller]
		})
		s.throttle.sweep()
		if err := errors.Join(s.logins.sweep(ctx), s.sweepTokens(ctx)); err != nil && ctx.Err() == nil {
			s.log.Error("clearing out expired logins", "error", err)
		}
	}
}

type watcher struct {
	caller *Caller
	cancel context.CancelFunc
}

// watchers is the set of open streams.
type watchers struct{ sync.Map }

func (all *watchers) cancel(chosen func(*Caller) bool) {
	for key := range all.Range {
		if w, ok := key.(*watcher); ok && chosen(w.caller) {
			w.cancel()
		}
	}
}
