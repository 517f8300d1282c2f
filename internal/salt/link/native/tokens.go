package native

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// Ping implements link.Link.
func (l *Link) Ping(ctx context.Context) error {
	reply, err := l.request(ctx, query, l.timeout, value.NewMap("cmd", "ping"))
	if err == nil && value.AsMap(reply).Text("cmd") != "ping" {
		return failed("a ping")
	}
	return err
}

// Login implements link.Link.
func (l *Link) Login(ctx context.Context, credentials link.Credentials) (link.Token, error) {
	load := protocol.LoginFields(credentials)
	load.Set("cmd", "mk_token")
	return l.logins.Pass(ctx, credentials, func() (link.Token, error) {
		return l.askForToken(ctx, login, load, protocol.ErrBadLogin)
	})
}

// CheckToken implements link.Link.
func (l *Link) CheckToken(ctx context.Context, token string) (link.Token, error) {
	if err := protocol.CheckTokenForm(token); err != nil {
		return link.Token{}, err
	}
	return l.askForToken(ctx, query, value.NewMap("cmd", "get_token", "token", token), protocol.ErrBadToken)
}

func (l *Link) askForToken(ctx context.Context, k kind, load *value.Map, refusal error) (link.Token, error) {
	reply, err := l.request(ctx, k, l.timeout, load)
	if err != nil {
		return link.Token{}, err
	}
	if !value.Truthy(reply) {
		return link.Token{}, refusal
	}
	token, ok := protocol.ReadToken(value.AsMap(reply))
	if !ok {
		return token, failed(load.Text("cmd"))
	}
	return token, nil
}

// Revoke implements link.Link. It deletes the token's file, since the master has no command that ends a token,
// and a runner would show the token on the bus.
func (l *Link) Revoke(ctx context.Context, token string) error {
	if err := protocol.CheckTokenForm(token); err != nil {
		return err
	}
	// The master may not have told its release yet, and a logout cannot wait for that. So each release's file is tried.
	m := l.config().WithRelease(l.source.Current().Release)
	var err error
	for _, name := range release.TokenFileNames(token) {
		err = os.Remove(filepath.Join(m.TokenDir, name))
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err == nil {
		return nil
	}
	if store, setting := m.TokenStore(); store != "localfs" {
		return api.Unsupported.Errorf("a token in the store %q (%s) cannot be revoked, and lasts until it expires",
			store, setting)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := l.CheckToken(ctx, token); err != nil {
			return nil //nolint:nilerr // The file is gone, and the master does not say otherwise.
		}
	}
	// The unwrapped error lacks the file's name, which is the token.
	return api.MasterError.Errorf("the token's file in %s cannot be deleted: %w", m.TokenDir, errors.Unwrap(err))
}

// sign adds an identity's proof to a load. A token goes in tokenHolder, which a publish keeps apart.
// The key is read each time, as a master may make a new one when it starts.
func (l *Link) sign(as link.Identity, load, tokenHolder *value.Map) error {
	if !as.IsSelf() {
		protocol.AddLogin(tokenHolder, as)
		if !as.ByPassword() {
			tokenHolder.Set("token", as.Token)
		}
		return protocol.CheckTokenForm(as.Token)
	}
	m := l.config()
	key, err := os.ReadFile(filepath.Join(m.CacheDir, "."+m.User+"_key"))
	if errors.Is(err, fs.ErrNotExist) {
		return unreachable(err)
	} else if err != nil {
		return api.MasterError.Errorf("saltgate must run as the master's user, %s: %w", m.User, err)
	}
	load.Set("key", string(key))
	return nil
}

func failed(what string) error {
	return api.MasterError.Errorf("the master failed on %s; its log has the cause", what)
}
