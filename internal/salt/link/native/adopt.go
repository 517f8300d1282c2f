package native

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

// Adopt implements link.Adopter. salt-api keeps a session's Salt token to itself, and tells its owner and
// the microsecond at which it was made. That is enough to find it among the master's files.
func (l *Link) Adopt(ctx context.Context, session link.Token) (link.Token, error) {
	current, err := l.source.AwaitRelease(ctx)
	if err != nil {
		return link.Token{}, err
	}
	m := l.config().WithRelease(current.Release)
	if store, setting := m.TokenStore(); store != "localfs" {
		return link.Token{}, api.Unsupported.Errorf(
			"this login was made through salt-api, and with the token store %q (%s) it works only there", store, setting)
	}
	files, err := os.ReadDir(m.TokenDir)
	if err != nil {
		return link.Token{}, api.MasterError.Errorf("the master's tokens in %s cannot be listed: %w",
			m.TokenDir, errors.Unwrap(err))
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.ModTime().Before(session.Start.Add(-time.Minute)) {
			continue
		}
		packed, _ := os.ReadFile(filepath.Join(m.TokenDir, file.Name())) // A token that has just ended is no match.
		fields, _ := value.Unpack(packed)
		if m.Release.KeepsTokensInCache() {
			fields = value.AsMap(fields).Get("data") // The cache wraps what it expires.
		}
		token, ok := protocol.ReadToken(value.AsMap(fields))
		sameOwner := token.Name == session.Name && token.Eauth == session.Eauth
		if ok && sameOwner && token.Start.Sub(session.Start).Abs() <= time.Microsecond {
			return token, nil
		}
	}
	return link.Token{}, protocol.ErrBadToken
}
