package auth

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

var errBadCredentials = api.Unauthenticated.Errorf("the master refused this user name and password")

// Login checks credentials with the master and stores the login. from is the client's address, with its port.
func (s *Service) Login(ctx context.Context, credentials link.Credentials, from string) (Login, error) {
	caller, err := s.checkPassword(ctx, credentials, from)
	if err != nil {
		return Login{}, err
	}
	return s.open(ctx, caller)
}

// LoginOnce checks credentials for one request. Nothing is stored, and release ends the Salt token.
func (s *Service) LoginOnce(
	ctx context.Context, credentials link.Credentials, from string,
) (caller *Caller, release func(), err error) {
	caller, err = s.checkPassword(ctx, credentials, from)
	if err != nil {
		return nil, nil, err
	}
	s.keepPasswordRights(caller, credentials)
	return caller, func() { s.revoke(ctx, caller.Token) }, nil
}

// keepPasswordRights gives a caller of one request the rights that the master gives to their password.
// Under some settings it gives a token fewer.
func (s *Service) keepPasswordRights(caller *Caller, credentials link.Credentials) {
	settings := s.settings()
	proof := acl.ProofFor(settings, caller.Token, !s.logins.proxy)
	if proof == acl.ByToken {
		return
	}
	caller.login = &link.Credentials{Eauth: caller.Eauth, Username: credentials.Username}
	if proof == acl.ByPassword {
		caller.login.Password = credentials.Password
	}
	if !acl.ModuleMayGiveACL(settings, caller.Eauth) {
		caller.HasAuthList = false // The master will go by external_auth, so saltgate's own checks do too.
	}
}

func (s *Service) checkPassword(ctx context.Context, credentials link.Credentials, from string) (*Caller, error) {
	var token link.Token
	var err error
	credentials.Eauth, err = s.chooseEauth(credentials.Eauth)
	if err == nil {
		token, err = s.askMaster(ctx, credentials, from)
	}
	entry := audit.Entry{Action: api.AuditLogin, Via: credentials.Eauth, Err: err}
	if err == nil {
		audit.Identify(ctx, token.Name, token.Eauth)
		entry.User = token.Name
	} else if s.settings().Map("external_auth").Map(credentials.Eauth).Has(credentials.Username) {
		entry.User = credentials.Username // Any other name may be a password, typed into the wrong field.
	}
	s.trail.Record(ctx, entry)
	if err != nil {
		return nil, err
	}
	return s.newCaller(token), nil
}

func (s *Service) askMaster(ctx context.Context, credentials link.Credentials, from string) (token link.Token, err error) {
	if err := s.throttle.admit(ctx, from, credentials.Username); err != nil {
		return token, err
	}
	if !addressAllowed(s.settings(), credentials.Username, from) {
		s.log.Warn("login refused by api_acl", "remote", from)
		return token, errBadCredentials
	}
	token, err = s.link.Login(ctx, credentials)
	// Salt delays its refusals, so a client that hangs up on a slow answer has still had a guess. Count it.
	if errors.Is(err, api.Unauthenticated) || (err != nil && ctx.Err() != nil) {
		s.log.Warn("login failed", "eauth", credentials.Eauth, "remote", from)
		if err := s.throttle.failed(ctx, from, credentials.Username); err != nil {
			return token, err
		}
		return token, errBadCredentials
	}
	if err == nil && !s.logins.proxy { // salt-api does not tell the groups.
		err = s.groups.record(ctx, token)
	}
	return token, err
}

// Eauths lists the eauths that take a password. The delegate eauth is never among them.
func (s *Service) Eauths() []string {
	names := []string{}
	for name := range s.settings().Map("external_auth").Named() {
		if name != s.delegate.Eauth && name != groupsEauth {
			names = append(names, name)
		}
	}
	return names
}

// chooseEauth gives the eauth that was asked for or, if none was, the only one that there is.
func (s *Service) chooseEauth(asked string) (string, error) {
	names := s.Eauths()
	switch {
	case slices.Contains(names, asked):
		return asked, nil
	case len(names) == 0:
		return "", api.Unauthenticated.Errorf("the master's external_auth has no eauth that takes a password")
	case asked != "":
		return "", api.Unauthenticated.Errorf("the master's external_auth has no eauth %.40q that takes a password", asked)
	case len(names) > 1:
		return "", api.InvalidRequest.Errorf("the field \"eauth\" is required, as the master has several: %s",
			strings.Join(names, ", "))
	default:
		return names[0], nil
	}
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
