package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
	"github.com/saltgate/saltgate/normalize/value"
)

// Filter picks records. A zero field picks all.
type Filter struct {
	// User, Address and Minion are wildcard patterns. A User or Minion that the trail has as it is means only itself.
	User, Address, Minion string
	Action, Outcome, JID  string
	Since, Until          time.Time
}

// Conditions on one parameter.
const (
	// PostgreSQL indexes only the first 200 characters of a name.
	exactUser = "username = $%d AND SUBSTR(username, 1, 200) = SUBSTR($%[1]d, 1, 200)"
	// This takes the id as JSON. LIKE would ignore letter case in SQLite.
	exactMinion = "REPLACE(minions, $%d, '') <> minions"
)

// exactNames says which of a filter's names the trail has just as they were typed.
type exactNames struct{ user, minion bool }

func (t *Trail) findExact(ctx context.Context, f Filter) (exact exactNames, err error) {
	has := func(condition, name string) (bool, error) {
		at, err := t.timeOf(ctx, `WHERE `+fmt.Sprintf(condition, 1)+` ORDER BY id DESC`, name)
		return !at.IsZero(), err
	}
	if f.User != "" {
		exact.user, err = has(exactUser, f.User)
	}
	if f.Minion != "" && err == nil {
		exact.minion, err = has(exactMinion, string(value.JSON(f.Minion)))
	}
	return exact, err
}

// eachMinion is a table with a row for each minion of a record, in the column "value".
var eachMinion = map[store.Kind]string{
	store.SQLite:     `json_each(minions)`,
	store.PostgreSQL: `json_array_elements_text(CAST(minions AS JSON))`,
}

// conditions gives the filter as SQL that follows another condition. Only an exact user has an index.
func (f Filter) conditions(kind store.Kind, exact exactNames, args []any) (text string, _ []any) {
	add := func(test, wanted string) {
		if wanted != "" {
			args = append(args, wanted)
			text += " AND " + fmt.Sprintf(test, len(args))
		}
	}
	if exact.user {
		add(exactUser, f.User)
	} else {
		add(`LOWER(username) LIKE $%d ESCAPE '\'`, wildcard.Like(f.User))
	}
	add("action = $%d", f.Action)
	add("outcome = $%d", f.Outcome)
	add("jid = $%d", f.JID)
	add(`LOWER(address) LIKE $%d ESCAPE '\'`, wildcard.Like(f.Address))
	if exact.minion {
		add(exactMinion, string(value.JSON(f.Minion)))
	} else if f.Minion != "" {
		// The search of the list's text is quick, but lets a * run from one id into the next.
		add(`LOWER(minions) LIKE $%d ESCAPE '\'`, "%"+wildcard.Like(string(value.JSON(f.Minion)))+"%")
		add(`EXISTS (SELECT 1 FROM `+eachMinion[kind]+` WHERE LOWER(value) LIKE $%d ESCAPE '\')`, wildcard.Like(f.Minion))
	}
	return text, args
}
