// Package sso signs people in through an OpenID Connect provider, by the code flow with PKCE.
// The state of an attempt is kept in the browser, encrypted, so any replica can finish it.
// The server only remembers which attempts have been used.
package sso

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// AttemptLife is how long somebody has to sign in at the provider.
	AttemptLife     = 10 * time.Minute
	providerTimeout = 10 * time.Second
)

// Options describe the provider, and saltgate's registration there.
type Options struct {
	Issuer, ClientID, ClientSecret, RedirectURL string
	Scopes                                      []string
	// UserClaim holds the Salt user's name, and GroupsClaim the groups.
	UserClaim, GroupsClaim string

	Auth *auth.Service
	// Spent has a timer for each attempt that has led to a login, so that it cannot be replayed.
	Spent  cluster.Timers
	Secret store.Secret
	Log    *slog.Logger
}

// Service is the relying party.
type Service struct {
	Options
	cipher cipher.AEAD
	// discovered is set at the first sign-in, so that a provider that is down does not stop the start.
	discovered atomic.Pointer[oidc.Provider]
}

// New gives a relying party. It does not call the provider.
func New(o Options) (*Service, error) {
	aead, err := o.Secret.Cipher("sso")
	return &Service{Options: o, cipher: aead}, err
}

// attempt ties the provider's answer to the browser that asked.
type attempt struct {
	State, Nonce, Verifier, ReturnTo string
	Expires                          time.Time
}

// Begin gives the provider's address to send the browser to, and the attempt for it to bring back.
func (s *Service) Begin(ctx context.Context, returnTo string) (address, sealed string, err error) {
	_, client, err := s.provider(ctx)
	if err != nil {
		return "", "", err
	}
	a := attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), returnTo, time.Now().Add(AttemptLife)}
	text, err := json.Marshal(a)
	address = client.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier))
	sealed = base64.RawURLEncoding.EncodeToString(s.cipher.Seal(nil, nil, text, nil))
	return address, sealed, err
}

// Finish checks the provider's answer against the attempt, and logs the person in.
func (s *Service) Finish(
	ctx context.Context, sealed string, answer url.Values,
) (login auth.Login, returnTo string, err error) {
	a, ok := s.unseal(sealed)
	if !ok || a.State != answer.Get("state") || time.Now().After(a.Expires) {
		return login, "", api.Unauthenticated.Errorf(
			"this sign-in was not started in this browser, or took too long; start again")
	}
	if refusal := answer.Get("error"); refusal != "" {
		return login, "", api.Unauthenticated.Errorf("the identity provider refused the sign-in: %.60q", refusal)
	}
	left, err := s.Spent.Left(ctx, a.State)
	if err != nil {
		return login, "", err
	}
	if left > 0 {
		return login, "", api.Unauthenticated.Errorf("this sign-in has been used already; start again")
	}
	claims, err := s.claims(ctx, a, answer.Get("code"))
	if err == nil {
		err = s.Spent.Extend(ctx, a.State, AttemptLife)
	}
	if err != nil {
		return login, "", err
	}
	name, groups, err := s.identity(claims)
	if err == nil {
		login, err = s.Auth.LoginAs(ctx, name, groups)
	}
	return login, a.ReturnTo, err
}

func (s *Service) unseal(sealed string) (a attempt, ok bool) {
	raw, _ := base64.RawURLEncoding.DecodeString(sealed)
	text, err := s.cipher.Open(nil, nil, raw, nil)
	return a, err == nil && json.Unmarshal(text, &a) == nil
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout})
}

func (s *Service) provider(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := s.discovered.Load()
	if provider == nil {
		var err error
		provider, err = oidc.NewProvider(withClient(ctx), s.Issuer)
		if err != nil {
			s.Log.Error("the identity provider cannot be reached", "issuer", s.Issuer, "error", err)
			return nil, nil, api.Unavailable.Errorf("the identity provider cannot be reached; saltgate's log has the cause")
		}
		s.discovered.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: s.RedirectURL,
		Endpoint: provider.Endpoint(), Scopes: append([]string{oidc.ScopeOpenID}, s.Scopes...),
	}, nil
}
