package audit

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/store"
)

func TestAStrangersFailuresAreBounded(t *testing.T) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	trail, err := Open(t.Context(), db, time.Hour, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	trail.strangers = rate.NewLimiter(0, 1)
	for _, code := range []api.Code{api.Unauthenticated, api.InvalidRequest, api.MasterUnavailable} {
		trail.Record(t.Context(), Entry{Action: api.AuditLogin, Err: code.Errorf("no")})
	}
	trail.Record(t.Context(), Entry{Action: api.AuditLogin, User: "ann"})
	records, err := store.One(t.Context(), db, store.Column[int], `SELECT COUNT(*) FROM audit`)
	if err := errors.Join(err, db.Close()); err != nil || records != 2 {
		t.Errorf("there are %d records, want the first failure and the login; the error is %v", records, err)
	}
}
