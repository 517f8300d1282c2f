package auth

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// groupsLife is how long an API token has its owner's groups after a login has confirmed them.
// saltgate has no other way to learn that somebody has left a group.
const groupsLife = 30 * 24 * time.Hour

// LapseError says that an API token has lost the rights that came from its owner's groups.
type LapseError struct {
	Owner string
	At    time.Time
}

func (e *LapseError) Error() string {
	return fmt.Sprintf("the rights that this API token had from its owner's groups lapsed at %s, "+
		"%.0f days after they were last confirmed; they come back when %s logs in",
		e.At.Format(time.RFC3339), groupsLife.Hours()/24, e.Owner)
}

// Lapse gives the *LapseError of a caller who has lost their groups, which may be why a request is refused.
// It is nil for any other caller, and for none.
func (c *Caller) Lapse() error {
	if c == nil || c.groupsExpire == nil || len(c.Groups) > 0 {
		return nil
	}
	return &LapseError{Owner: c.Name, At: *c.groupsExpire}
}

// describeToken completes a token with the time at which its groups lapse, if any of its rights come from them.
func (s *Service) describeToken(t storedToken) api.Token {
	settings := s.settings()
	owner := link.Token{Name: t.User, Eauth: t.eauth}
	byName := acl.Entries(settings, owner)
	owner.Groups = t.groups
	if len(acl.Entries(settings, owner)) > len(byName) {
		t.GroupsExpireAt = new(t.groupsExpire())
	}
	return t.Token
}

func (t storedToken) groupsExpire() time.Time { return t.groupsConfirmed.Add(groupsLife) }

// refusalWithoutRights is the answer to an API token that may do nothing.
func refusalWithoutRights(caller *Caller) error {
	if lapse := caller.Lapse(); lapse != nil {
		return api.Unauthenticated.Errorf("%w", lapse)
	}
	return errBadLogin // Its owner has been taken out of external_auth.
}

// dateOldGroups gives a time to the groups that were stored without one: that of their owner's last login.
// If the audit trail no longer has that, the owner was at least logged in when they made their newest token.
func (s *Service) dateOldGroups(ctx context.Context) error {
	people, err := store.All(ctx, s.db, func(row store.Scanner) (who person, err error) {
		err = row.Scan(&who.name, &who.eauth)
		return who, err
	}, `SELECT username, eauth FROM owner_groups WHERE confirmed_at IS NULL`)
	for _, who := range people {
		err = errors.Join(err, s.dateGroups(ctx, who))
	}
	return err
}

func (s *Service) dateGroups(ctx context.Context, who person) error {
	confirmed, err := store.One(ctx, s.db, store.Column[int64],
		`SELECT COALESCE(MAX(created_at), 0) FROM api_tokens WHERE username = $1 AND eauth = $2`, who.name, who.eauth)
	if err != nil {
		return err
	}
	login, err := s.trail.LastLogin(ctx, who.name, who.eauth)
	if err != nil {
		return err
	}
	if !login.IsZero() {
		confirmed = login.Unix()
	}
	_, err = s.db.Exec(ctx,
		`UPDATE owner_groups SET confirmed_at = $3 WHERE username = $1 AND eauth = $2 AND confirmed_at IS NULL`,
		who.name, who.eauth, confirmed)
	return err
}
