// Package audit keeps the trail of logins, writes and refusals: who, what, which minions, and from where.
// A record is stored before its request is answered. It holds no secret.
package audit

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

//go:embed migrations
var migrations embed.FS

const (
	maxText = 8 << 10
	// Anybody can fail to log in, so strangers get this many records a second, after a burst, and cannot fill the disk.
	strangerRate, strangerBurst = 1, 1000
)

// Trail is the audit trail.
type Trail struct {
	db        *store.DB
	retention time.Duration
	log       *slog.Logger
	strangers *rate.Limiter
}

// Open opens the trail. Run removes the records that are older than retention.
func Open(ctx context.Context, db *store.DB, retention time.Duration, log *slog.Logger) (*Trail, error) {
	return &Trail{db, retention, log, rate.NewLimiter(strangerRate, strangerBurst)}, db.Migrate(ctx, "audit", migrations)
}

// Entry is something to record. The rest comes from the request's Origin.
type Entry struct {
	Action api.AuditAction
	// Err is nil for an action that was accepted.
	Err error
	// User and Via are the Origin's unless set.
	User, Via                  string
	Subject, JID, Tgt, TgtType string
	// Arg must have been scrubbed.
	Arg     any
	Minions []string
}

// Record stores an entry. The action has happened by then, so a failure is logged, and not returned.
func (t *Trail) Record(ctx context.Context, e Entry) {
	origin := originOf(ctx)
	user, via := origin.caller()
	outcome, code := outcomeOf(e.Err)
	if outcome == api.AuditRefused {
		origin.refused.Store(true)
	}
	if e.Err != nil && user == "" && e.Action != api.AuditJob && !t.strangers.Allow() {
		return
	}
	arg := value.JSON(e.Arg)
	if len(arg) > maxText {
		arg = value.JSON(text(string(arg)))
	}
	_, err := t.db.Exec(context.WithoutCancel(ctx), `INSERT INTO audit
		(id, action, outcome, code, username, via, address, subject, jid, tgt, tgt_type, arg, minions)
		SELECT CASE WHEN MAX(id) >= $1 THEN MAX(id) + 1 ELSE $1 END, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13 FROM audit`,
		time.Now().UnixMicro(), string(e.Action), string(outcome), string(code), text(cmp.Or(e.User, user)), text(cmp.Or(e.Via, via)), origin.address,
		text(e.Subject), e.JID, text(e.Tgt), text(e.TgtType), string(arg), string(value.JSON(e.Minions)))
	if err != nil {
		t.log.Error("an audit record is lost", "action", e.Action, "outcome", outcome, "user", cmp.Or(e.User, user), "jid", e.JID, "error", err)
	}
}

func outcomeOf(err error) (api.AuditOutcome, api.Code) {
	problem, known := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return api.AuditAccepted, ""
	case !known:
		return api.AuditFailed, api.Internal
	case problem.Code == api.OutcomeUnknown:
		return api.AuditUnknown, problem.Code
	case problem.Code == api.Unauthenticated, problem.Code == api.Forbidden, problem.Code == api.RateLimited:
		return api.AuditRefused, problem.Code
	default:
		return api.AuditFailed, problem.Code
	}
}

// text bounds what a caller wrote, and makes it fit for a text column.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s[:min(len(s), maxText)], "\x00", "\ufffd"), "\ufffd")
}

// Run removes old records until ctx ends.
func (t *Trail) Run(ctx context.Context) {
	for {
		_, err := t.db.Exec(ctx, `DELETE FROM audit WHERE id < $1`, time.Now().Add(-t.retention).UnixMicro())
		if err != nil && ctx.Err() == nil {
			t.log.Error("removing old audit records", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}
