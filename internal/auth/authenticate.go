package auth

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

const (
	// recheckAfter is how long a token that was deleted on the master can still read saltgate's own data.
	recheckAfter   = 10 * time.Second
	recheckTimeout = time.Second
)

// Authenticate gives the caller behind a login's JWT or hexadecimal token.
func (s *Service) Authenticate(ctx context.Context, token string) (*Caller, error) {
	if !strings.Contains(token, ".") {
		return s.Resume(ctx, loginID(token))
	}
	id, err := s.signer.verify(token)
	if err != nil {
		return nil, errBadLogin
	}
	return s.Resume(ctx, id)
}

// Resume gives the caller of a stored login, for work that outlives a request.
func (s *Service) Resume(ctx context.Context, loginID string) (*Caller, error) {
	caller, err := s.logins.find(ctx, loginID)
	if err != nil {
		return nil, err
	}
	if err := s.stillValid(ctx, caller); err != nil {
		return nil, err
	}
	return caller, nil
}

// saltToken is the form of the master's tokens, which it uses as file names.
var saltToken = regexp.MustCompile(`^[0-9a-f]{32,128}$`)

// AuthenticateSaltToken also takes a token that the master issued to somebody else, such as salt-api.
func (s *Service) AuthenticateSaltToken(ctx context.Context, token string) (*Caller, error) {
	caller, err := s.Authenticate(ctx, token)
	if !errors.Is(err, api.Unauthenticated) || !saltToken.MatchString(token) {
		return caller, err
	}
	known, err := s.link.CheckToken(ctx, token)
	if err != nil {
		return nil, err
	}
	caller = NewCaller(known, s.settings)
	if err := s.stillValid(ctx, caller); err != nil {
		return nil, err
	}
	return caller, nil
}

// stillValid asks the master now and then. While the master is down, a login lasts until it expires.
func (s *Service) stillValid(ctx context.Context, caller *Caller) error {
	now := time.Now()
	if !now.Before(caller.ExpiresAt()) || !s.settings().Map("external_auth").Has(caller.Eauth) {
		return errBadLogin
	}
	checked := caller.checked.Load()
	if now.Sub(time.Unix(0, checked)).Abs() < recheckAfter || !caller.checked.CompareAndSwap(checked, now.UnixNano()) {
		return nil
	}
	// A client that hangs up must not be able to cut the check short.
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), recheckTimeout)
	defer cancel()
	if _, err := s.link.CheckToken(asking, caller.Value); errors.Is(err, api.Unauthenticated) {
		return errors.Join(errBadLogin, s.end(ctx, caller))
	}
	return nil
}

// WhileValid gives a context that ends with the caller's login, for a stream.
func (s *Service) WhileValid(ctx context.Context, caller *Caller) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, caller.ExpiresAt())
	w := &watcher{caller, cancel}
	s.watchers.Store(w, nil)
	context.AfterFunc(ctx, func() { s.watchers.Delete(w) })
	if caller.LoginID != "" {
		// The login may have ended since the request was authenticated.
		if _, err := s.logins.find(ctx, caller.LoginID); err != nil {
			cancel()
		}
	}
	return ctx, cancel
}

// Run ends the streams of logins that the master has dropped, and clears out expired logins, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(recheckAfter)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.watchers.each(func(w *watcher) {
			if ctx.Err() == nil && s.stillValid(ctx, w.caller) != nil {
				w.cancel()
			}
		})
		if err := s.logins.sweep(ctx); err != nil && ctx.Err() == nil {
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

func (all *watchers) each(visit func(*watcher)) {
	for key := range all.Range {
		if w, ok := key.(*watcher); ok {
			visit(w)
		}
	}
}

func (all *watchers) cancel(saltToken string) {
	all.each(func(w *watcher) {
		if w.caller.Value == saltToken {
			w.cancel()
		}
	})
}
