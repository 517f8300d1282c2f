package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/acl"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

// Filter picks records. A zero field picks all.
type Filter struct {
	User, Action, Outcome, Address, Minion, JID string
	Since, Until                                time.Time
}

// List gives a page of the trail, newest first. It needs full access.
func (t *Trail) List(ctx context.Context, rights *acl.Rights, f Filter, cursor string, limit int) (list api.AuditList, err error) {
	if !rights.Full() {
		return list, api.Forbidden.Errorf("the audit trail needs full access: .*, @runner and @wheel")
	}
	before := int64(math.MaxInt64)
	if cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return list, api.InvalidRequest.Errorf("%.40q is not a cursor of this list", cursor)
		}
	}
	if !f.Until.IsZero() {
		before = min(before, f.Until.UnixMicro())
	}
	conditions, args := f.conditions([]any{limit + 1, f.Since.UnixMicro(), before})
	list.Items, err = store.All(ctx, t.db, scanRecord, `
		SELECT id, action, outcome, code, username, via, address, subject, jid, tgt, tgt_type, arg, minions
		FROM audit WHERE id >= $2 AND id < $3`+conditions+` ORDER BY id DESC LIMIT $1`, args...)
	if len(list.Items) > limit {
		list.Items, list.NextCursor = list.Items[:limit], &list.Items[limit-1].ID
	}
	return list, err
}

func (f Filter) conditions(args []any) (sql string, _ []any) {
	if f.Minion != "" {
		f.Minion = string(value.JSON(f.Minion))
	}
	for _, c := range []struct{ test, wanted string }{
		{"username = $%d", f.User}, {"action = $%d", f.Action}, {"outcome = $%d", f.Outcome}, {"address = $%d", f.Address}, {"jid = $%d", f.JID},
		// LIKE would ignore letter case in SQLite.
		{"REPLACE(minions, $%d, '') <> minions", f.Minion},
	} {
		if c.wanted != "" {
			args = append(args, c.wanted)
			sql += " AND " + fmt.Sprintf(c.test, len(args))
		}
	}
	return sql, args
}

func scanRecord(row store.Scanner) (r api.AuditRecord, err error) {
	var id int64
	var code, user, via, address, subject, jid, tgt, tgtType string
	var arg, minions []byte
	if err := row.Scan(&id, &r.Action, &r.Outcome, &code, &user, &via, &address, &subject, &jid, &tgt, &tgtType, &arg, &minions); err != nil {
		return r, err
	}
	r.ID, r.Time, r.Arg = strconv.FormatInt(id, 10), time.UnixMicro(id).UTC(), arg
	r.Code, r.User, r.Via, r.Address = api.Known(code), api.Known(user), api.Known(via), api.Known(address)
	r.Subject, r.JID, r.Tgt, r.TgtType = api.Known(subject), api.Known(jid), api.Known(tgt), api.Known(tgtType)
	return r, json.Unmarshal(minions, &r.Minions)
}
