// Package audit keeps the trail of logins, writes and refusals: who, what, which minions, and from where.
// A record is stored before its request is answered, and that of a job before the job is sent. It holds no secret.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	maxText = 8 << 10
	// Anybody can fail to log in. So that they cannot fill the disk, failures of anonymous callers are recorded
	// at this rate a second, after a burst.
	anonymousRate, anonymousBurst = 1, 1000
)

// Trail is the audit trail.
type Trail struct {
	db        *store.DB
	log       *slog.Logger
	anonymous *rate.Limiter
	writer    writer
	now       func() time.Time

	mu sync.Mutex
	// pending holds the records that could not be stored yet.
	pending []*row
}

// Open opens the trail. It needs Run.
func Open(ctx context.Context, db *store.DB, log *slog.Logger) (*Trail, error) {
	db = db.Lane("audit")
	trail := &Trail{
		db: db, log: log, writer: writer{db: db}, now: time.Now,
		anonymous: rate.NewLimiter(anonymousRate, anonymousBurst),
	}
	return trail, Migrate(ctx, db)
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

// Record stores an entry. The action has happened by then, so a failure is not returned.
func (t *Trail) Record(ctx context.Context, e Entry) {
	r := t.newRow(ctx, e)
	r.setOutcome(ctx, e)
	user, _ := originOf(ctx).caller()
	if e.Err == nil || user != "" || e.Action == api.AuditJob || t.anonymous.Allow() {
		t.saveOrQueue(ctx, r)
	}
}

// recordAround stores an entry with an unknown outcome, and only then calls act, which sets its JID, Minions and Err.
// So nothing is sent that the trail lacks, even if the process is killed or the database fails.
func (t *Trail) recordAround(ctx context.Context, e Entry, act func(*Entry)) error {
	r := t.newRow(ctx, e)
	if err := t.writer.save(ctx, r); err != nil {
		return fmt.Errorf("writing the audit trail: %w", err)
	}
	act(&e)
	r.setOutcome(ctx, e)
	t.saveOrQueue(ctx, r)
	return e.Err
}

func (t *Trail) newRow(ctx context.Context, e Entry) *row {
	origin := originOf(ctx)
	user, via := origin.caller()
	arg := value.JSON(e.Arg)
	if len(arg) > maxText {
		arg = value.JSON(text(string(arg)))
	}
	return &row{
		at: t.now().UnixMicro(), action: string(e.Action),
		outcome: string(api.AuditUnknown), code: string(api.OutcomeUnknown),
		user: text(cmp.Or(e.User, user)), via: text(cmp.Or(e.Via, via)), address: origin.address,
		subject: text(e.Subject), tgt: text(e.Tgt), tgtType: text(e.TgtType), arg: string(arg), minions: "[]",
	}
}

func (r *row) setOutcome(ctx context.Context, e Entry) {
	outcome, code := outcomeOf(e.Err)
	if outcome == api.AuditRefused {
		originOf(ctx).refused.Store(true)
	}
	r.outcome, r.code, r.jid, r.minions = string(outcome), string(code), e.JID, string(value.JSON(e.Minions))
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
