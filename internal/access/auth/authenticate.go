package auth

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
)

const (
	// recheckAfter is how long a token that was deleted on the master can still read saltgate's own data.
	recheckAfter   = 10 * time.Second
	recheckTimeout = time.Second
)

// Authenticate gives the caller behind a login's JWT or hexadecimal token, or an API token.
func (s *Service) Authenticate(ctx context.Context, token string) (caller *Caller, err error) {
	switch {
	case strings.HasPrefix(token, tokenPrefix):
		caller, err = s.useToken(ctx, "digest", digest(token))
	case strings.Contains(token, "."):
		caller, err = s.resumeJWT(ctx, token)
	default:
		caller, err = s.Resume(ctx, digest(token))
	}
	if err == nil {
		audit.Identify(ctx, caller.Name, caller.via())
	}
	return caller, err
}

// resumeJWT checks a signature once. Resume checks every time that the login has neither ended nor expired.
func (s *Service) resumeJWT(ctx context.Context, token string) (*Caller, error) {
	key := digest(token)
	known, _ := s.logins.verified.Load(key)
	if id, ok := known.(string); ok {
		return s.Resume(ctx, id)
	}
	id, err := s.signer.verify(token)
	if err != nil {
		return nil, errBadLogin
	}
	s.logins.verified.Store(key, id)
	return s.Resume(ctx, id)
}

// Resume gives the caller with this LoginID, for work that outlives a request.
func (s *Service) Resume(ctx context.Context, loginID string) (*Caller, error) {
	if id, ok := strings.CutPrefix(loginID, tokenLogin); ok {
		return s.useToken(ctx, "id", id)
	}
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
	caller = s.newCaller(known)
	if err := s.stillValid(ctx, caller); err != nil {
		return nil, err
	}
	audit.Identify(ctx, caller.Name, caller.via())
	return caller, nil
}

// stillValid asks the master now and then. While the master is down, a login lasts until it expires.
func (s *Service) stillValid(ctx context.Context, caller *Caller) error {
	if !time.Now().Before(caller.ExpiresAt()) || !s.settings().Map("external_auth").Has(caller.Eauth) {
		return errBadLogin
	}
	if caller.dueForCheck() && s.masterForgot(ctx, caller.Value) {
		return errors.Join(errBadLogin, s.end(ctx, caller))
	}
	return nil
}

func (s *Service) masterForgot(ctx context.Context, token string) bool {
	// A client that hangs up must not be able to cut the check short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recheckTimeout)
	defer cancel()
	_, err := s.link.CheckToken(ctx, token)
	return errors.Is(err, api.Unauthenticated)
}
