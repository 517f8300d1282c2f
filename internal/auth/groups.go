package auth

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

// noteGroups keeps the groups that the master or the identity provider has just named, for the person's API tokens.
func (s *Service) noteGroups(ctx context.Context, who master.Token) error {
	groups := string(value.JSON(slices.Sorted(slices.Values(who.Groups))))
	known, err := store.One(ctx, s.db, store.Column[string], `SELECT member_of FROM owner_groups WHERE username = $1 AND eauth = $2`, who.Name, who.Eauth)
	if errors.Is(err, sql.ErrNoRows) || (err == nil && known != groups) {
		_, err = s.db.ExecDurably(ctx, `INSERT INTO owner_groups (username, eauth, member_of) VALUES ($1, $2, $3)
			ON CONFLICT (username, eauth) DO UPDATE SET member_of = excluded.member_of`, who.Name, who.Eauth, groups)
	}
	return err
}
