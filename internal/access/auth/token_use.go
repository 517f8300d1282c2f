package auth

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// tokenLogin starts the LoginID of a caller with an API token.
	tokenLogin = "token:"
	// renewBefore is how long before its end a writing API token's Salt token is replaced.
	renewBefore = time.Minute
)

var errReadOnly = api.Forbidden.Errorf("this API token only reads")

// tokenUse is what is kept in memory of an API token that has been used.
type tokenUse struct {
	mu     sync.Mutex
	caller *Caller
	// settings and groupsConfirmed are what caller was worked out from.
	settings        *value.Map
	groupsConfirmed time.Time
	// salt is the Salt token that it writes with.
	salt link.Token
}

type tokenUses struct{ sync.Map }

func (all *tokenUses) of(id string) *tokenUse {
	found, _ := all.LoadOrStore(id, &tokenUse{})
	use, _ := found.(*tokenUse)
	return use
}

// useToken gives the caller behind the API token whose column has this value.
// It reads the row each time, so a revocation holds at once.
func (s *Service) useToken(ctx context.Context, column, wanted string) (*Caller, error) {
	// Without Redis a replica would not hear of a revocation, and end the token's streams.
	if err := s.cluster.Ping(ctx); err != nil {
		return nil, err
	}
	now := time.Now()
	t, err := store.One(ctx, s.db, scanToken, selectTokens+`WHERE `+column+` = $1 AND expires_at > $2`, wanted, now.Unix())
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errBadLogin
	}
	if err != nil {
		return nil, err
	}
	caller := s.tokenCaller(ctx, t, now)
	if len(caller.Rights().List()) == 0 {
		return nil, refusalWithoutRights(caller)
	}
	if t.LastUsedAt == nil || now.Sub(*t.LastUsedAt) > time.Minute {
		if _, err := s.db.Exec(ctx, `UPDATE api_tokens SET used_at = $2 WHERE id = $1`, t.ID, now.Unix()); err != nil {
			s.log.Warn("noting the use of an API token", "error", err)
		}
	}
	return caller, nil
}

func (s *Service) tokenCaller(ctx context.Context, t storedToken, now time.Time) *Caller {
	use := s.tokenUses.of(t.ID)
	settings := s.settings()
	use.mu.Lock()
	defer use.mu.Unlock()
	groups := t.groups
	if !now.Before(t.groupsExpire()) {
		groups = nil
	}
	unchanged := use.caller != nil && use.settings == settings &&
		slices.Equal(use.caller.Groups, groups) && use.groupsConfirmed.Equal(t.groupsConfirmed)
	if unchanged && !use.caller.dueForCheck() {
		return use.caller
	}
	caller := s.newCaller(link.Token{
		Name: t.User, Eauth: t.eauth, Groups: groups, Start: t.CreatedAt, Expire: t.ExpiresAt,
	})
	caller.LoginID, caller.tokenName, caller.refusal = tokenLogin+t.ID, t.Name, errReadOnly
	caller.groupsExpire = s.describeToken(t).GroupsExpireAt
	if t.Write {
		caller.Value, caller.refusal = s.saltTokenFor(ctx, caller, use)
	}
	use.caller, use.settings, use.groupsConfirmed = caller, settings, t.groupsConfirmed
	return caller
}

// saltTokenFor gives the Salt token that an API token writes with, and gets a new one when the last has ended.
func (s *Service) saltTokenFor(ctx context.Context, caller *Caller, use *tokenUse) (string, error) {
	who, err := s.delegatedFor(caller)
	if err != nil {
		return "", err
	}
	// The master goes by the groups in the Salt token.
	if use.salt.Value != "" && !slices.Equal(use.salt.Groups, who.Groups) {
		s.revoke(ctx, use.salt)
		use.salt = link.Token{}
	}
	if time.Until(use.salt.Expire) < renewBefore || s.masterForgot(ctx, use.salt.Value) {
		asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		use.salt, err = s.issueToken(asking, who)
		if err != nil {
			return "", err
		}
	}
	return use.salt.Value, nil
}

// forgetToken ends the Salt token of an API token that has been revoked.
func (s *Service) forgetToken(ctx context.Context, id string) {
	use := s.tokenUses.of(id)
	s.tokenUses.Delete(id)
	use.mu.Lock()
	defer use.mu.Unlock()
	if use.salt.Value != "" {
		s.revoke(ctx, use.salt)
	}
}

// sweepTokens deletes the API tokens that have expired, and forgets all that are gone, whoever deleted them.
func (s *Service) sweepTokens(ctx context.Context, now time.Time) error {
	if _, err := s.db.Exec(ctx, `DELETE FROM api_tokens WHERE expires_at <= $1`, now.Unix()); err != nil {
		return err
	}
	for key := range s.tokenUses.Range {
		if id, ok := key.(string); ok && s.gone(ctx, tokenLogin+id) {
			s.forgetToken(ctx, id)
		}
	}
	return nil
}
