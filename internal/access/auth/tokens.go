package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// tokenPrefix lets secret scanners recognise an API token.
	tokenPrefix      = "sgt_"
	defaultTokenLife = 90 * 24 * time.Hour
	maxTokensPerUser = 200
)

// storedToken is an API token with what is known of its owner.
type storedToken struct {
	api.Token
	eauth           string
	groups          []string
	groupsConfirmed time.Time
}

const selectTokens = `SELECT id, name, username, eauth, COALESCE(owner_groups.member_of, api_tokens.member_of),
		COALESCE(confirmed_at, created_at), writes, created_at, expires_at, used_at
	FROM api_tokens LEFT JOIN owner_groups USING (username, eauth) `

func scanToken(row store.Scanner) (t storedToken, err error) {
	var groups []byte
	var confirmed, created, expires int64
	var used sql.NullInt64
	err = row.Scan(&t.ID, &t.Name, &t.User, &t.eauth, &groups, &confirmed, &t.Write, &created, &expires, &used)
	if err != nil {
		return t, err
	}
	t.groupsConfirmed = time.Unix(confirmed, 0).UTC()
	t.CreatedAt, t.ExpiresAt = time.Unix(created, 0).UTC(), time.Unix(expires, 0).UTC()
	if used.Valid {
		t.LastUsedAt = new(time.Unix(used.Int64, 0).UTC())
	}
	return t, json.Unmarshal(groups, &t.groups)
}

// mayMakeTokens refuses a caller whose token could outlive their rights.
func (s *Service) mayMakeTokens(caller *Caller, writing bool) (err error) {
	switch {
	case caller.tokenName != "":
		err = api.Forbidden.Errorf("an API token cannot make another; log in to make one")
	case caller.HasAuthList:
		err = api.Forbidden.Errorf(
			"the master keeps your ACL in your login (keep_acl_in_token), so a token could not follow changes to it")
	case writing:
		_, err = s.delegatedFor(caller)
	}
	return err
}

// CreateToken makes an API token for the caller.
func (s *Service) CreateToken(ctx context.Context, caller *Caller, request api.TokenRequest) (api.NewToken, error) {
	now := time.Now().UTC()
	token := api.NewToken{Secret: tokenPrefix + rand.Text(), Token: api.Token{
		ID: store.NewID(now), Name: request.Name, User: caller.Name,
		Write: request.Write, CreatedAt: now.Truncate(time.Second),
		ExpiresAt: cmp.Or(request.ExpiresAt, new(now.Add(defaultTokenLife))).UTC().Truncate(time.Second),
	}}
	if err := s.mayMakeTokens(caller, token.Write); err != nil {
		return api.NewToken{}, err
	}
	if err := checkToken(token.Token, now); err != nil {
		return api.NewToken{}, err
	}
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		if err := insertToken(ctx, tx, caller, token); err != nil {
			return err
		}
		stored, err := store.One(ctx, tx, scanToken, selectTokens+`WHERE id = $1`, token.ID)
		token.Token = s.describeToken(stored)
		return err
	})
	if err != nil {
		return api.NewToken{}, err
	}
	s.trail.Record(ctx, audit.Entry{
		Action: api.AuditTokenCreate, Subject: token.Name,
		Arg: []any{value.NewMap("id", token.ID, "write", token.Write)},
	})
	return token, nil
}

func checkToken(t api.Token, now time.Time) error {
	tooLong := utf8.RuneCountInString(t.Name) > api.MaxTokenNameLength
	if strings.TrimSpace(t.Name) == "" || tooLong || strings.ContainsFunc(t.Name, unicode.IsControl) {
		return api.InvalidRequest.Errorf("name must be one line of 1 to %d characters", api.MaxTokenNameLength)
	}
	if !t.ExpiresAt.After(now) || t.ExpiresAt.After(now.Add(api.MaxTokenLife)) {
		return api.InvalidRequest.Errorf("expires_at must lie within the next %.0f days", api.MaxTokenLife.Hours()/24)
	}
	return nil
}

func insertToken(ctx context.Context, tx *store.Tx, owner *Caller, t api.NewToken) error {
	held, err := store.One(ctx, tx, store.Column[int],
		`SELECT COUNT(*) FROM api_tokens WHERE username = $1 AND expires_at > $2`, t.User, t.CreatedAt.Unix())
	if err != nil {
		return err
	}
	if held >= maxTokensPerUser {
		return api.Conflict.Errorf("you have %d tokens, which is the limit; revoke one first", held)
	}
	// A token that has expired gives up its name.
	err = tx.Queue(ctx, `DELETE FROM api_tokens WHERE username = $1 AND eauth = $2 AND name = $3 AND expires_at <= $4`,
		t.User, owner.Eauth, t.Name, t.CreatedAt.Unix())
	if err != nil {
		return err
	}
	added, err := tx.Exec(ctx,
		`INSERT INTO api_tokens (id, digest, name, username, eauth, member_of, writes, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
		t.ID, digest(t.Secret), t.Name, t.User, owner.Eauth, string(value.JSON(owner.Groups)), t.Write,
		t.CreatedAt.Unix(), t.ExpiresAt.Unix())
	if err == nil && added == 0 {
		err = api.Conflict.Errorf("you already have a token named %q", t.Name)
	}
	return err
}

// Tokens lists the caller's API tokens or, with full access, everybody's.
func (s *Service) Tokens(ctx context.Context, caller *Caller, cursor string, limit int) (api.TokenList, error) {
	list := api.TokenList{Items: []api.Token{}}
	err := store.Each(ctx, s.db, func(row store.Scanner) error {
		t, err := scanToken(row)
		list.Items = append(list.Items, s.describeToken(t))
		return err
	}, selectTokens+`WHERE id < $1 AND ($2 OR username = $3 AND eauth = $4) AND expires_at > $6 ORDER BY id DESC LIMIT $5`,
		cmp.Or(cursor, store.AfterEveryID), caller.Rights().Full(), caller.Name, caller.Eauth, limit+1, time.Now().Unix())
	if len(list.Items) > limit {
		list.Items, list.NextCursor = list.Items[:limit], &list.Items[limit-1].ID
	}
	return list, err
}

// RevokeToken ends one of the caller's API tokens or, with full access, anybody's, along with its streams.
func (s *Service) RevokeToken(ctx context.Context, caller *Caller, id string) error {
	if caller.tokenName != "" && caller.LoginID != tokenLogin+id {
		return api.Forbidden.Errorf("an API token can revoke only itself; log in to revoke another")
	}
	t, err := store.One(ctx, s.db, scanToken, selectTokens+`WHERE id = $1 AND ($2 OR username = $3 AND eauth = $4)`,
		id, caller.Rights().Full(), caller.Name, caller.Eauth)
	if errors.Is(err, sql.ErrNoRows) {
		return api.NotFound.Errorf("there is no token %.60q", id)
	}
	if err == nil {
		_, err = s.db.ExecDurably(ctx, `DELETE FROM api_tokens WHERE id = $1`, id)
	}
	if err != nil {
		return err
	}
	if err := s.revoked.add(id); err != nil {
		s.log.Warn("a revoked API token would work again after a restore of the database", "id", id, "error", err)
	}
	s.announceEnd(ctx, tokenLogin+id, nil)
	s.trail.Record(ctx, audit.Entry{
		Action: api.AuditTokenRevoke, Subject: t.Name, Arg: []any{value.NewMap("id", id, "user", t.User)},
	})
	return nil
}
