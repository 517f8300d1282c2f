// Package auth logs users in through the master's eauth, and keeps their logins and API tokens. One login
// serves both dialects: it has a JWT and a hexadecimal token, and its Salt token stays on the server.
package auth

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// tokenBytes makes a hexadecimal token as long as salt-api's.
const tokenBytes = 20

// errBadLogin is the one answer to a forged, expired or revoked token.
var errBadLogin = api.Unauthenticated.Errorf("the token is not valid, or its login has ended; log in again")

// Options are what a Service needs. All but Delegate and Cluster are required.
type Options struct {
	DB   *store.DB
	Link link.Link
	// Proxy says that the link goes through salt-api. Adopter lets it use logins that were made on the other kind.
	Proxy   bool
	Adopter link.Adopter
	// Cluster is nil for one process.
	Cluster *cluster.Cluster
	// Secret signs JWTs and encrypts Salt tokens. A new one ends every login.
	Secret store.Secret
	// Settings gives the master's present settings: the same map until they change.
	Settings func() *value.Map
	// Release gives the master's present release, by which the targets in its rules are read.
	Release  func() release.Release
	Delegate Delegate
	Trail    *audit.Trail
	Log      *slog.Logger
}

// Service keeps the logins and API tokens.
type Service struct {
	db        *store.DB
	link      link.Link
	cluster   *cluster.Cluster
	settings  func() *value.Map
	delegate  Delegate
	trail     *audit.Trail
	log       *slog.Logger
	signer    signer
	logins    *logins
	groups    *ownerGroups
	revoked   *revocations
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
	namesKey, err := o.Secret.Key("failed logins")
	if err != nil {
		return nil, err
	}
	s := &Service{
		db: o.DB, link: o.Link, cluster: o.Cluster, settings: o.Settings, delegate: o.Delegate, trail: o.Trail, log: o.Log,
		signer:   signer,
		throttle: throttle{o.Cluster.Timers("failures"), namesKey},
		groups:   &ownerGroups{db: o.DB, stored: map[person]string{}},
		revoked:  newRevocations(o.DB),
		logins: &logins{
			db: o.DB, cipher: aead, settings: o.Settings, release: o.Release,
			cache: loginCache{o.Cluster}, proxy: o.Proxy, adopter: o.Adopter,
		},
	}
	if err := Migrate(ctx, o.DB); err != nil {
		return nil, err
	}
	if err := s.dateOldGroups(ctx); err != nil {
		return nil, err
	}
	return s, s.revokeAgain(ctx)
}

// Login is a new login, with the two forms of its token. Authenticate takes either.
type Login struct {
	Caller   *Caller
	JWT, Hex string
}

// open stores the login of a caller whom the master has just authenticated.
func (s *Service) open(ctx context.Context, caller *Caller) (login Login, err error) {
	secret := make([]byte, tokenBytes)
	rand.Read(secret)
	login = Login{Caller: caller, Hex: hex.EncodeToString(secret)}
	caller.LoginID = digest(login.Hex)
	login.JWT, err = s.signer.sign(caller)
	if err != nil {
		return Login{}, err
	}
	if err := s.logins.add(ctx, caller); err != nil {
		return Login{}, err
	}
	s.log.Info("logged in", "user", caller, "eauth", caller.Eauth)
	return login, nil
}
