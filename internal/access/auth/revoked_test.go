package auth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func TestARevocationHoldsHoweverItsFileWasSaved(t *testing.T) {
	db := storetest.Open(t, store.SQLite)
	s := newService(t, db, &directory{}, alone)
	ann := logIn(t, s).Caller
	for name, format := range map[string]string{
		"a BOM and CRLF":      "\ufeff%s\r\n",
		"a comment":           "# Merged from two replicas.\n%s# grafana\n",
		"zeros after a crash": "\n%s\x00\x00\x00",
		"a write cut short":   "\n20270102030405.00\n%s",
	} {
		token, err := s.CreateToken(t.Context(), ann, api.TokenRequest{Name: name})
		testkit.Check(t, err)
		testkit.Check(t, os.WriteFile(filepath.Join(db.Folder(), revokedFile), fmt.Appendf(nil, format, token.ID), 0o600))
		restarted := newService(t, db, &directory{}, alone)
		if _, err := restarted.Authenticate(t.Context(), token.Secret); !errors.Is(err, api.Unauthenticated) {
			t.Errorf("with %s the token gave %v", name, err)
		}
	}
}

func TestLoginsAndRevocationsAreKeptUntilTheRetentionDatePassesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, storetest.Open(t, store.SQLite), &directory{}, alone)
		ann, began := logIn(t, s).Caller, time.Now()
		older, newer := store.NewID(began), store.NewID(began.Add(2*time.Hour))
		testkit.Check(t, errors.Join(s.revoked.add(older), s.revoked.add(newer)))
		time.Sleep(2 * api.MaxTokenLife)
		wantAt := func(age time.Duration, login bool, revoked ...string) {
			ctx, cancel := context.WithTimeout(t.Context(), recheckAfter+time.Second)
			defer cancel()
			s.Run(ctx, func() time.Time { return began.Add(age) })
			ids, err := s.revoked.ids()
			if kept := !s.gone(t.Context(), ann.LoginID); kept != login || !slices.Equal(ids, revoked) {
				t.Errorf("after %v the login is kept: %v, and the revoked tokens are %q, %v", age, kept, ids, err)
			}
		}
		wantAt(0, true, older, newer)
		wantAt(api.MaxTokenLife+time.Hour, false, newer)
	})
}
