package auth

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// endings is the topic on which replicas tell of logins and API tokens that have ended. A message is the LoginID,
// a space and, if the sender could not revoke the Salt token, the sealed login.
const endings = "endings"

// Logout ends a login, its streams and its Salt token.
func (s *Service) Logout(ctx context.Context, caller *Caller) error {
	if caller.tokenName != "" {
		return api.InvalidRequest.Errorf("an API token has no login to end; revoke it with DELETE /api/v1/tokens/{id}")
	}
	if err := s.end(ctx, caller); err != nil {
		return err
	}
	s.revoke(ctx, caller.Token)
	s.trail.Record(ctx, audit.Entry{Action: api.AuditLogout})
	s.log.Info("logged out", "user", caller)
	return nil
}

func (s *Service) end(ctx context.Context, caller *Caller) error {
	if caller.LoginID == "" {
		s.watchers.cancel(func(c *Caller) bool { return c.Value == caller.Value })
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.logins.remove(ctx, caller.LoginID); err != nil {
		s.logins.forget(caller.LoginID) // So the master is asked again at its next use.
		return err
	}
	var unrevoked []byte
	if s.logins.proxy {
		unrevoked = caller.sealed
	}
	s.announceEnd(ctx, caller.LoginID, unrevoked)
	return nil
}

// announceEnd follows the removal of a login or an API token from the database.
func (s *Service) announceEnd(ctx context.Context, loginID string, unrevoked []byte) {
	ctx = context.WithoutCancel(ctx)
	s.drop(ctx, loginID)
	// If this fails, the others learn of it from the database within recheckAfter.
	_ = s.cluster.Publish(ctx, endings, slices.Concat([]byte(loginID+" "), unrevoked))
}

// drop lets go of all that this process has of a login or an API token that has ended.
func (s *Service) drop(ctx context.Context, loginID string) {
	s.watchers.cancel(func(c *Caller) bool { return c.LoginID == loginID })
	if id, ok := strings.CutPrefix(loginID, tokenLogin); ok {
		s.forgetToken(ctx, id)
	} else {
		s.logins.forget(loginID)
	}
}

// hearEnd takes a message of endings, or nil if some may have been missed.
func (s *Service) hearEnd(ctx context.Context, message []byte) {
	if message == nil {
		s.recheckStreams(ctx)
		return
	}
	loginID, unrevoked, _ := bytes.Cut(message, []byte(" "))
	s.drop(ctx, string(loginID))
	if len(unrevoked) > 0 && !s.logins.proxy {
		if caller, err := s.logins.open(ctx, string(loginID), unrevoked); err == nil {
			s.revoke(ctx, caller.Token)
		}
	}
}

// revoke ends a Salt token, also when the request has ended. One that outlives a failure here is known to nobody.
func (s *Service) revoke(ctx context.Context, token link.Token) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.link.Revoke(ctx, token.Value); err != nil {
		s.log.Warn("the Salt token was not revoked, and lasts until it expires", "user", token.Name, "error", err)
	}
}
