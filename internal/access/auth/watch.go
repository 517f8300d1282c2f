package auth

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// purgeEvery spaces the removals that read a whole table or file.
const purgeEvery = time.Hour

// WhileValid gives a context that ends with the caller's login, for a stream.
func (s *Service) WhileValid(ctx context.Context, caller *Caller) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, caller.ExpiresAt())
	w := &watcher{caller, cancel}
	s.watchers.Store(w, nil)
	context.AfterFunc(ctx, func() { s.watchers.Delete(w) })
	if s.ended(ctx, caller) { // It may have ended since the request was authenticated.
		cancel()
	}
	return ctx, cancel
}

// ended reports whether a login has ended, or the caller's groups are out of date.
// While Redis is down it asks the database.
func (s *Service) ended(ctx context.Context, caller *Caller) bool {
	if caller.LoginID == "" {
		return s.stillValid(ctx, caller) != nil
	}
	now, err := s.Resume(ctx, caller.LoginID)
	if err == nil {
		return !slices.Equal(now.Groups, caller.Groups)
	}
	return errors.Is(err, api.Unauthenticated) || s.gone(ctx, caller.LoginID)
}

// gone says that the database surely lacks a login or an API token.
func (s *Service) gone(ctx context.Context, loginID string) bool {
	table := "logins"
	id, isToken := strings.CutPrefix(loginID, tokenLogin)
	if isToken {
		table = "api_tokens"
	}
	_, err := store.One(ctx, s.db, store.Column[string], `SELECT id FROM `+table+` WHERE id = $1`, id)
	return errors.Is(err, sql.ErrNoRows)
}

// Run closes the streams of logins that have ended on the master or another replica, and deletes what has expired,
// until ctx ends. It deletes by retentionNow, not by the system's clock, so a clock that jumps ahead loses nothing.
func (s *Service) Run(ctx context.Context, retentionNow func() time.Time) {
	var subscriber sync.WaitGroup
	defer subscriber.Wait()
	subscriber.Go(func() {
		s.cluster.Subscribe(ctx, logoutTopic, func(message []byte) { s.onLogoutMessage(ctx, message) })
	})
	var purged time.Time
	ticker := time.Tick(recheckAfter)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker:
		}
		s.recheckStreams(ctx)
		s.groups.sweep()
		s.logins.sweep()
		err := s.sweepTokens(ctx, retentionNow())
		if time.Since(purged) > purgeEvery {
			purged = time.Now()
			err = errors.Join(err, s.logins.removeExpired(ctx, retentionNow()), s.revoked.sweep(retentionNow()))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("clearing out expired logins", "error", err)
		}
	}
}

func (s *Service) recheckStreams(ctx context.Context) {
	hasEnded := map[*Caller]bool{}
	s.watchers.cancel(func(caller *Caller) bool {
		if _, known := hasEnded[caller]; !known {
			hasEnded[caller] = ctx.Err() == nil && s.ended(ctx, caller)
		}
		return hasEnded[caller]
	})
}

type watcher struct {
	caller *Caller
	cancel context.CancelFunc
}

// watchers is the set of open streams.
type watchers struct{ sync.Map }

func (all *watchers) cancel(chosen func(*Caller) bool) {
	for key := range all.Range {
		if w, ok := key.(*watcher); ok && chosen(w.caller) {
			w.cancel()
		}
	}
}
