package netapi

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// argspecs is a master whose runners the test can change.
type argspecs struct {
	link.Reader
	runners *value.Map
	asked   int
}

func (a *argspecs) ReadRunner(context.Context, link.Call) (any, error) {
	a.asked++
	return a.runners, nil
}

func (a *argspecs) define(fun string, params ...string) {
	a.runners.Set(fun, value.NewMap("args", params))
}

func TestSignaturesFollowTheMaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		salt := &argspecs{runners: value.NewMap()}
		salt.define("deploy.run", "version")
		s := newSignatures(salt, slog.New(slog.DiscardHandler))
		settings := value.NewMap("external_auth", value.NewMap("file", value.NewMap("admin", []any{"@runner"})))
		check := func(after time.Duration, user, fun, keyword string, takes bool, want error, asked int) {
			t.Helper()
			time.Sleep(after)
			caller := auth.NewCaller(link.Token{Name: user, Eauth: "file"}, func() *value.Map { return settings })
			found, err := s.of(t.Context(), &Call{Caller: caller, Fun: fun, Kwarg: value.NewMap(keyword, true)})
			if found.takes(keyword) != takes || !errors.Is(err, want) || salt.asked != asked {
				t.Errorf("%s %s=: takes it: %t, %v, after asking %d times",
					fun, keyword, found.takes(keyword), err, salt.asked)
			}
		}
		check(0, "admin", "deploy.run", "dry_run", false, nil, 1)
		check(time.Hour, "admin", "deploy.run", "version", true, nil, 1)
		salt.define("deploy.run", "version", "dry_run")
		check(0, "admin", "deploy.run", "dry_run", true, nil, 2)
		check(time.Second, "nobody", "fresh.run", "x", true, nil, 2)
		check(time.Second, "admin", "fresh.run", "x", false, api.InvalidRequest, 3)
		salt.define("fresh.run", "x")
		check(time.Second, "admin", "fresh.run", "x", true, nil, 4)
	})
}
