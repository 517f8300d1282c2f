// Package auth logs users in through the master's eauth, and keeps their logins. One login serves
// both dialects: it has a JWT and a hexadecimal token, and its Salt token stays on the server.
package auth

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

// tokenBytes makes a hexadecimal token as long as salt-api's.
const tokenBytes = 20

// errBadLogin is the one answer to a forged, expired or revoked token.
var errBadLogin = api.Unauthenticated.Errorf("the token is not valid, or its login has ended; log in again")

// Options are what a Service needs. All are required.
type Options struct {
	DB   *store.DB
	Link master.Link
	// Secret signs JWTs and seals Salt tokens. A new one ends every login.
	Secret store.Secret
	// Settings gives the master's present settings: the same map until they change.
	Settings func() *value.Map
	Log      *slog.Logger
}

// Service keeps the logins.
type Service struct {
	link     master.Link
	settings func() *value.Map
	log      *slog.Logger
	signer   signer
	logins   *logins
	watchers watchers
}

// New opens the stored logins.
func New(ctx context.Context, o Options) (*Service, error) {
	signer, err := newSigner(o.Secret)
	if err != nil {
		return nil, err
	}
	logins, err := openLogins(ctx, o)
	if err != nil {
		return nil, err
	}
	return &Service{link: o.Link, settings: o.Settings, log: o.Log, signer: signer, logins: logins}, nil
}

// Login is a new login, with the two forms of its token. Authenticate takes either.
type Login struct {
	Caller   *Caller
	JWT, Hex string
}

// Login checks credentials with the master and stores the login. from is the client's address, with its port.
func (s *Service) Login(ctx context.Context, credentials master.Credentials, from string) (Login, error) {
	caller, err := s.askMaster(ctx, credentials, from)
	if err != nil {
		return Login{}, err
	}
	secret := make([]byte, tokenBytes)
	rand.Read(secret)
	login := Login{Caller: caller, Hex: hex.EncodeToString(secret)}
	caller.LoginID = loginID(login.Hex)
	if login.JWT, err = s.signer.sign(caller); err != nil {
		return Login{}, err
	}
	if err := s.logins.add(ctx, caller); err != nil {
		return Login{}, err
	}
	s.log.Info("logged in", "user", caller, "eauth", caller.Eauth, "remote", from)
	return login, nil
}

// LoginOnce checks credentials for one request. Nothing is stored, and release ends the Salt token.
func (s *Service) LoginOnce(ctx context.Context, credentials master.Credentials, from string) (caller *Caller, release func(), err error) {
	if caller, err = s.askMaster(ctx, credentials, from); err != nil {
		return nil, nil, err
	}
	return caller, func() { s.revoke(ctx, caller) }, nil
}

func (s *Service) askMaster(ctx context.Context, credentials master.Credentials, from string) (*Caller, error) {
	settings := s.settings()
	var err error
	if credentials.Eauth, err = chooseEauth(settings, credentials.Eauth); err != nil {
		return nil, err
	}
	if !addressAllowed(settings, credentials.Username, from) {
		s.log.Warn("login refused by api_acl", "remote", from)
		return nil, errBadCredentials
	}
	token, err := s.link.Login(ctx, credentials)
	if errors.Is(err, api.Unauthenticated) {
		// The name stays out of the log: people type their password into that field.
		s.log.Warn("login failed", "eauth", credentials.Eauth, "remote", from)
		return nil, errBadCredentials
	}
	if err != nil {
		return nil, err
	}
	return NewCaller(token, s.settings), nil
}

var errBadCredentials = api.Unauthenticated.Errorf("the master refused this user name and password")

// chooseEauth gives the eauth that was asked for or, if none was, the only one that the master has.
func chooseEauth(settings *value.Map, asked string) (string, error) {
	var names []string
	for name := range settings.Map("external_auth").Named() {
		names = append(names, name)
	}
	switch {
	case slices.Contains(names, asked):
		return asked, nil
	case len(names) == 0:
		return "", api.Unauthenticated.Errorf("nobody can log in: the master's configuration has no external_auth")
	case asked != "":
		return "", api.Unauthenticated.Errorf("the master's external_auth has no eauth %.40q", asked)
	case len(names) > 1:
		return "", api.InvalidRequest.Errorf("the field \"eauth\" is required, as the master has several: %s", strings.Join(names, ", "))
	}
	return names[0], nil
}

// addressAllowed applies rest_cherrypy's api_acl, which lists the addresses that each user may log in from.
func addressAllowed(settings *value.Map, user, from string) bool {
	rules := settings.Map("rest_cherrypy").Get("api_acl")
	if !value.Truthy(rules) {
		return true
	}
	users := settings.Map("rest_cherrypy").Map("api_acl").Map("users")
	allowed, listed := users.Lookup(user)
	if !listed {
		allowed = users.Get("*")
	}
	host, _, _ := net.SplitHostPort(from)
	addresses := value.Strings(allowed)
	if one, ok := allowed.(string); ok {
		addresses = []string{one}
	}
	return slices.Contains(addresses, host) || slices.Contains(addresses, "*")
}

// Logout ends a login, its streams and its Salt token.
func (s *Service) Logout(ctx context.Context, caller *Caller) error {
	if err := s.end(ctx, caller); err != nil {
		return err
	}
	s.revoke(ctx, caller)
	s.log.Info("logged out", "user", caller)
	return nil
}

func (s *Service) end(ctx context.Context, caller *Caller) error {
	defer s.watchers.cancel(caller.Value)
	return s.logins.remove(context.WithoutCancel(ctx), caller.LoginID)
}

// revoke ends a Salt token, also when the request has ended. One that outlives a failure here is known to nobody.
func (s *Service) revoke(ctx context.Context, caller *Caller) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.link.Revoke(ctx, caller.Value); err != nil {
		s.log.Warn("the Salt token was not revoked, and lasts until it expires", "user", caller, "error", err)
	}
}
