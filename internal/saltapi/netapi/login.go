package netapi

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// Sender is what is known of a request before its lowstates are read.
type Sender struct {
	// Session, if not nil, wins over any credentials in a lowstate.
	Session *auth.Caller
	// Address is the client's, with its port.
	Address string
}

// tokenForm is a hexadecimal token or a JWT.
var tokenForm = regexp.MustCompile(`^([[:xdigit:]]+|[\w-]+\.[\w-]+\.[\w-]+)$`)

func wellFormed(token any) bool {
	text, _ := token.(string)
	return tokenForm.MatchString(text)
}

// identify gives the caller of a lowstate. Call release afterwards: it ends the token made for a password.
func (c *Client) identify(
	ctx context.Context, from Sender, low *value.Map,
) (caller *auth.Caller, release func(), err error) {
	release = func() {}
	switch {
	case from.Session != nil:
		caller = from.Session
	case low.Has("token"):
		caller, err = c.o.Logins.AuthenticateSaltToken(ctx, low.Text("token"))
	default:
		caller, release, err = c.o.Logins.LoginOnce(ctx, credentials(low), from.Address)
	}
	if errors.Is(err, api.Unauthenticated) {
		err = errUnauthenticated
	}
	return caller, release, err
}

// Clients compare the master's words for a refusal.
var (
	errUnauthenticated = api.Unauthenticated.Errorf("Authentication error occurred.")
	errUnauthorized    = api.Forbidden.Errorf("Authorization error occurred.")
	errBadPassword     = api.Unauthenticated.Errorf("Could not authenticate using provided credentials")
)

// inSaltsWords rewords a refusal of a call of some kind.
func inSaltsWords(err error, kind api.JobKind, caller *auth.Caller) error {
	switch {
	case errors.Is(err, api.OutcomeUnknown):
		return err
	case errors.Is(err, api.Unauthenticated):
		return errUnauthenticated
	case errors.Is(err, api.Forbidden) && kind == api.KindLocal:
		return errUnauthorized
	case errors.Is(err, api.Forbidden):
		return api.Forbidden.Errorf("Authentication failure of type \"token\" occurred for user %s.", caller.Name)
	}
	return err
}

func credentials(low *value.Map) link.Credentials {
	return link.Credentials{Eauth: low.Text("eauth"), Username: low.Text("username"), Password: low.Text("password")}
}

// Login opens a session with the credentials in low.
func (c *Client) Login(ctx context.Context, from Sender, low *value.Map) (auth.Login, error) {
	given := credentials(low)
	if given.Eauth == "" {
		return auth.Login{}, errBadPassword
	}
	if lasts, ok := number(low.Get("token_expire")); ok {
		given.Extra = value.NewMap("token_expire", lasts)
	}
	login, err := c.o.Logins.Login(ctx, given, from.Address)
	if errors.Is(err, api.Unauthenticated) {
		err = errBadPassword
	}
	return login, err
}

// Token is a Login for those who may call the runner auth.mk_token. It does not call
// that runner, which would put the password and the token on the bus and in the job cache.
func (c *Client) Token(ctx context.Context, from Sender, low *value.Map) (auth.Login, error) {
	given := low.Only("username", "password", "eauth")
	if given.Len() < 3 {
		return auth.Login{}, api.InvalidRequest.Errorf(`Require "username", "password", and "eauth" params`)
	}
	if err := c.o.Config().RequireClient("runner"); err != nil {
		return auth.Login{}, err
	}
	login, err := c.Login(ctx, from, given)
	if err != nil || login.Caller.Rights().Runner(link.Call{Fun: "auth.mk_token", Kwarg: given}) {
		return login, err
	}
	if err := c.o.Logins.Logout(ctx, login.Caller); err != nil {
		return auth.Login{}, err
	}
	return auth.Login{}, inSaltsWords(api.Forbidden, api.KindRunner, login.Caller)
}

// Perms lists a caller's entries of external_auth by salt-api's rules, which are not the master's:
// it is for show, and nothing is allowed by it.
func (c *Client) Perms(caller *auth.Caller) []any {
	entries := c.o.Config().ExternalAuth.Map(caller.Eauth)
	if caller.HasAuthList && (caller.Eauth == "rest" || caller.Eauth == "django" && entries.Has("^model")) {
		return caller.AuthList
	}
	perms := slices.Concat(entries.List(caller.Name), entries.List("*"))
	for _, group := range caller.Groups {
		perms = append(perms, entries.List(group+"%")...)
	}
	order := func(perm any) string { // Text comes first.
		if text, ok := perm.(string); ok {
			return "0" + text
		}
		return "1" + value.Repr(perm)
	}
	slices.SortFunc(perms, func(a, b any) int { return cmp.Compare(order(a), order(b)) })
	return slices.CompactFunc(perms, value.Equal)
}
