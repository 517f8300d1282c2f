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

// logoutTopic is the topic where replicas announce logins and API tokens that have ended. A message is the LoginID,
// a space and, if the sender could not revoke the Salt token, the encrypted login.
const logoutTopic = "logoutTopic"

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

// announceEnd tells all replicas that a login or an API token has been removed from the database.
func (s *Service) announceEnd(ctx context.Context, loginID string, unrevoked []byte) {
	ctx = context.WithoutCancel(ctx)
	s.drop(ctx, loginID)
	// If this fails, the others learn of it from the database within recheckAfter.
	_ = s.cluster.Publish(ctx, logoutTopic, slices.Concat([]byte(loginID+" "), unrevoked))
}

// drop closes the streams of a login or an API token that has ended, and removes it from memory.
func (s *Service) drop(ctx context.Context, loginID string) {
	s.watchers.cancel(func(c *Caller) bool { return c.LoginID == loginID })
	if id, ok := strings.CutPrefix(loginID, tokenLogin); ok {
		s.forgetToken(ctx, id)
	} else {
		s.logins.forget(loginID)
	}
}

// onLogoutMessage handles a message on logoutTopic. A nil message means that some may have been missed.
func (s *Service) onLogoutMessage(ctx context.Context, message []byte) {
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

// revoke ends a Salt token, even if the request has been cancelled.
// A failure is only logged, as the token has never left saltgate.
func (s *Service) revoke(ctx context.Context, token link.Token) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.link.Revoke(ctx, token.Value); err != nil {
		s.log.Warn("the Salt token was not revoked, and lasts until it expires", "user", token.Name, "error", err)
	}
}
