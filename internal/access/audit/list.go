package audit

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/acl"
)

var errNotFull = api.Forbidden.Errorf("the audit trail needs full access: .*, @runner and @wheel")

const recordColumns = `id, COALESCE(recorded_at, id), action, outcome, code, username, via, address,
	subject, jid, tgt, tgt_type, arg, minions`

// Get gives one record. It needs full access.
func (t *Trail) Get(ctx context.Context, rights *acl.Rights, id string) (api.AuditRecord, error) {
	if !rights.Full() {
		return api.AuditRecord{}, errNotFull
	}
	number, _ := strconv.ParseInt(id, 10, 64) // No record has the id 0.
	record, err := store.One(ctx, t.db, scanRecord, `SELECT `+recordColumns+` FROM audit WHERE id = $1`, number)
	if errors.Is(err, sql.ErrNoRows) {
		return record, api.NotFound.Errorf("the audit trail has no record %.40q; it may have expired", id)
	}
	return record, err
}

// List gives a page of the trail, newest first. It needs full access.
func (t *Trail) List(
	ctx context.Context, rights *acl.Rights, f Filter, cursor string, limit int,
) (list api.AuditList, err error) {
	if !rights.Full() {
		return list, errNotFull
	}
	if max(len(f.User), len(f.Address), len(f.Minion)) > api.MaxNameFilterBytes {
		return list, api.InvalidRequest.Errorf("a filter is longer than %d bytes", api.MaxNameFilterBytes)
	}
	return t.page(ctx, f, cursor, limit)
}

// LastLogin gives the time of a user's latest login by an eauth, or zero if the trail has none.
func (t *Trail) LastLogin(ctx context.Context, user, eauth string) (time.Time, error) {
	filter := Filter{User: user, Action: string(api.AuditLogin), Outcome: string(api.AuditAccepted)}
	conditions, args := filter.conditions(t.db.Kind(), exactNames{user: true}, []any{eauth})
	return t.timeOf(ctx, `WHERE via = $1`+conditions+` ORDER BY id DESC`, args...)
}

// timeOf gives the time of the first record that a query finds, or zero if it finds none.
func (t *Trail) timeOf(ctx context.Context, clauses string, args ...any) (time.Time, error) {
	at, err := store.All(ctx, t.db, store.Column[int64],
		`SELECT COALESCE(recorded_at, id) FROM audit `+clauses+` LIMIT 1`, args...)
	if err != nil || len(at) == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(at[0]), nil
}

func (t *Trail) page(ctx context.Context, f Filter, cursor string, limit int) (list api.AuditList, err error) {
	before := int64(math.MaxInt64)
	if cursor != "" {
		before, err = strconv.ParseInt(cursor, 10, 64)
		if err != nil {
			return list, api.InvalidRequest.Errorf("%.40q is not a cursor of this list", cursor)
		}
	}
	until := int64(math.MaxInt64)
	if !f.Until.IsZero() {
		until = f.Until.UnixMicro()
		afterSkewed, err := store.One(ctx, t.db, store.Column[int64],
			`SELECT COALESCE(MAX(id + 1), 0) FROM audit WHERE id - recorded_at > 1000000 AND recorded_at < $1`, until)
		if err != nil {
			return list, err
		}
		// An id is at most a second after its record's time, except in records written after the clock was set back.
		before = min(before, max(until+time.Second.Microseconds(), afterSkewed))
	}
	exact, err := t.findExact(ctx, f)
	if err != nil {
		return list, err
	}
	conditions, args := f.conditions(t.db.Kind(), exact, []any{limit + 1, f.Since.UnixMicro(), before, until})
	list.Items, err = store.All(ctx, t.db, scanRecord, `
		SELECT `+recordColumns+` FROM audit
		WHERE id >= $2 AND id < $3 AND COALESCE(recorded_at, id) >= $2 AND COALESCE(recorded_at, id) < $4`+conditions+`
		ORDER BY id DESC LIMIT $1`, args...)
	if len(list.Items) > limit {
		list.Items, list.NextCursor = list.Items[:limit], &list.Items[limit-1].ID
	}
	return list, err
}

func scanRecord(row store.Scanner) (r api.AuditRecord, err error) {
	var id, at int64
	var code, user, via, address, subject, jid, tgt, tgtType string
	var arg, minions []byte
	err = row.Scan(&id, &at, &r.Action, &r.Outcome, &code, &user, &via, &address,
		&subject, &jid, &tgt, &tgtType, &arg, &minions)
	if err != nil {
		return r, err
	}
	r.ID, r.Time, r.Arg = strconv.FormatInt(id, 10), time.UnixMicro(at).UTC(), arg
	r.Code, r.User, r.Via, r.Address = api.Known(code), api.Known(user), api.Known(via), api.Known(address)
	r.Subject, r.JID, r.Tgt, r.TgtType = api.Known(subject), api.Known(jid), api.Known(tgt), api.Known(tgtType)
	return r, json.Unmarshal(minions, &r.Minions)
}
