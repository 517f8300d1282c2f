// Package auth logs users in through the master's eauth, and keeps their logins and API tokens. One login
// serves both dialects: it has a JWT and a hexadecimal token, and its Salt token stays on the server.
package auth

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/hex"
	"log/slog"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/audit"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

//go:embed migrations
var migrations embed.FS

// tokenBytes makes a hexadecimal token as long as salt-api's.
const tokenBytes = 20

// errBadLogin is the one answer to a forged, expired or revoked token.
var errBadLogin = api.Unauthenticated.Errorf("the token is not valid, or its login has ended; log in again")

// Options are what a Service needs. All but Delegate are required.
type Options struct {
	DB   *store.DB
	Link master.Link
	// Secret signs JWTs and seals Salt tokens. A new one ends every login.
	Secret store.Secret
	// Settings gives the master's present settings: the same map until they change.
	Settings func() *value.Map
	Delegate Delegate
	Trail    *audit.Trail
	Log      *slog.Logger
}

// Service keeps the logins and API tokens.
type Service struct {
	db        *store.DB
	link      master.Link
	settings  func() *value.Map
	delegate  Delegate
	trail     *audit.Trail
	log       *slog.Logger
	signer    signer
	logins    *logins
	tokenUses tokenUses
	throttle  throttle
	watchers  watchers
}

// New opens the stored logins and tokens.
func New(ctx context.Context, o Options) (*Service, error) {
	if err := o.Delegate.check(o.Settings()); err != nil {
		return nil, err
	}
	signer, err := newSigner(o.Secret)
	if err != nil {
		return nil, err
	}
	aead, err := o.Secret.Cipher("logins")
	if err != nil {
		return nil, err
	}
	return &Service{
		db: o.DB, link: o.Link, settings: o.Settings, delegate: o.Delegate, trail: o.Trail, log: o.Log,
		signer: signer, logins: &logins{db: o.DB, cipher: aead, settings: o.Settings},
	}, o.DB.Migrate(ctx, "auth", migrations)
}

// Login is a new login, with the two forms of its token. Authenticate takes either.
type Login struct {
	Caller   *Caller
	JWT, Hex string
}

// open stores the login of a caller whom the master has just vouched for.
func (s *Service) open(ctx context.Context, caller *Caller) (login Login, err error) {
	secret := make([]byte, tokenBytes)
	rand.Read(secret)
	login = Login{Caller: caller, Hex: hex.EncodeToString(secret)}
	caller.LoginID = digest(login.Hex)
	if login.JWT, err = s.signer.sign(caller); err != nil {
		return Login{}, err
	}
	if err := s.logins.add(ctx, caller); err != nil {
		return Login{}, err
	}
	s.log.Info("logged in", "user", caller, "eauth", caller.Eauth)
	return login, nil
}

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
	defer s.watchers.cancel(func(c *Caller) bool { return c.Value == caller.Value })
	return s.logins.remove(context.WithoutCancel(ctx), caller.LoginID)
}

// revoke ends a Salt token, also when the request has ended. One that outlives a failure here is known to nobody.
func (s *Service) revoke(ctx context.Context, token master.Token) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.link.Revoke(ctx, token.Value); err != nil {
		s.log.Warn("the Salt token was not revoked, and lasts until it expires", "user", token.Name, "error", err)
	}
}
