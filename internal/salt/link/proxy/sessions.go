package proxy

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

// Login implements link.Link. The token has no groups, since salt-api does not tell them.
func (l *Link) Login(ctx context.Context, credentials link.Credentials) (link.Token, error) {
	return l.logins.Pass(ctx, credentials, func() (link.Token, error) {
		token, perms, err := l.login(ctx, credentials)
		if err != nil {
			return token, err
		}
		m := l.source.Current()
		// Under keep_acl_in_token only the token's own ACL counts, and perms is that ACL in just two cases.
		token.HasAuthList = value.Truthy(m.Opts.Get("keep_acl_in_token"))
		if token.Eauth == "rest" || token.Eauth == "django" && m.ExternalAuth.Map("django").Has("^model") {
			token.AuthList = perms
		}
		return token, nil
	})
}

// login uses /login. The route that gives a true token, /token, puts the password on the bus.
func (l *Link) login(ctx context.Context, credentials link.Credentials) (token link.Token, perms []any, err error) {
	answers, err := l.post(ctx, request{path: "login", body: protocol.LoginFields(credentials), timeout: l.options.Timeout})
	if errors.Is(err, api.Unauthenticated) {
		return token, nil, protocol.ErrBadLogin
	} else if err != nil {
		return token, nil, err
	}
	answer := value.AsMap(first(answers))
	token, ok := protocol.ReadToken(answer)
	if !ok {
		return token, nil, api.MasterError.Errorf("salt-api's answer to a login holds no session")
	}
	token.Name = answer.Text("user")
	return token, answer.List("perms"), nil
}

// CheckToken implements link.Link as far as salt-api allows. A bad token is Unauthenticated.
// A good one is Unsupported, since salt-api never says whose it is.
func (l *Link) CheckToken(ctx context.Context, token string) (link.Token, error) {
	if err := protocol.CheckTokenForm(token); err != nil {
		return link.Token{}, err
	}
	if err := l.probe(ctx, token); err != nil {
		return link.Token{}, err
	}
	return link.Token{}, api.Unsupported.Errorf("through salt-api, saltgate takes only the tokens that it gave out itself")
}

// Ping implements link.Link.
func (l *Link) Ping(ctx context.Context) error {
	return l.asSelf(ctx, func(session string) error { return l.probe(ctx, session) })
}

// probe has the master check a session's token, and leaves neither a job nor an event. It calls a wheel function
// by a malformed name, which the master refuses only after it has accepted the token.
func (l *Link) probe(ctx context.Context, session string) error {
	answered := l.probes.DoChan(session, func() (any, error) {
		low := value.NewMap("client", "wheel", "fun", "saltgate")
		r := request{path: "/", session: session, body: []any{low}, timeout: l.options.Timeout}
		return l.post(context.WithoutCancel(ctx), r)
	})
	select {
	case <-ctx.Done():
		return lost(false, ctx.Err())
	case answer := <-answered:
		if errors.Is(answer.Err, api.InvalidRequest) || errors.Is(answer.Err, errDenied) {
			return nil
		}
		return answer.Err
	}
}

// Revoke implements link.Link. It ends the session; salt-api leaves the Salt token behind it to expire.
func (l *Link) Revoke(ctx context.Context, token string) error {
	if err := protocol.CheckTokenForm(token); err != nil {
		return err
	}
	_, err := l.post(ctx, request{path: "logout", session: token, body: &value.Map{}, timeout: l.options.Timeout})
	if errors.Is(err, api.Unauthenticated) {
		return nil
	}
	return err
}

// ownSession is the session of saltgate's account.
type ownSession struct {
	turn *semaphore.Weighted
	id   string
}

// asSelf calls use with the account's session. If salt-api has forgotten that, nothing has run,
// and use is called again with a new one.
func (l *Link) asSelf(ctx context.Context, use func(session string) error) error {
	var session string
	for range 2 {
		var err error
		session, err = l.sessionOtherThan(ctx, session)
		if err != nil {
			return err
		}
		err = use(session)
		if !errors.Is(err, api.Unauthenticated) {
			return err
		}
	}
	return api.MasterError.Errorf("salt-api refuses a session that it has just given out")
}

func (l *Link) sessionOtherThan(ctx context.Context, refused string) (string, error) {
	if err := l.own.turn.Acquire(ctx, 1); err != nil {
		return "", lost(false, err)
	}
	defer l.own.turn.Release(1)
	if l.own.id != refused && l.own.id != "" {
		return l.own.id, nil
	}
	account := l.options.Account
	token, err := l.logins.Pass(ctx, account, func() (link.Token, error) {
		token, _, err := l.login(ctx, account)
		return token, err
	})
	if errors.Is(err, api.Unauthenticated) {
		err = api.MasterError.Errorf("salt-api refuses the login of saltgate's account, %s with the eauth %s",
			account.Username, account.Eauth)
	}
	l.own.id = token.Value
	return token.Value, err
}
