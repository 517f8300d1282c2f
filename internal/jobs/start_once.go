package jobs

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize/value"
)

// settlePatience bounds the wait for the job cache when a job's acknowledgement was lost.
const settlePatience = 15 * time.Second

// startOnce records the intent to run a job before it sends it. A repeat finds the intent, and never sends.
func (s *Service) startOnce(ctx context.Context, caller *auth.Caller, r Request) (*Run, error) {
	id, err := s.intentID(ctx, caller, r.Key)
	if err != nil {
		return nil, err
	}
	intent := index.Intent{ID: id, Mark: rand.Text(), Fingerprint: r.fingerprint()}
	release, err := s.claim(ctx, intent.ID)
	if err != nil {
		return nil, err
	}
	defer release()
	// The record must match what is sent, whether or not the caller stays.
	steady := context.WithoutCancel(ctx)
	first, err := s.index.Claim(steady, intent)
	if err != nil {
		return nil, err
	}
	if !first {
		return s.repeat(ctx, r.owner, intent)
	}
	metadata, _ := r.Metadata.(*value.Map)
	metadata = metadata.Clone()
	metadata.Set(summary.IntentKey, intent.Mark)
	r.Metadata = metadata
	run, err := s.send(ctx, caller.Identity(), r)
	var unrecorded error
	if err == nil {
		unrecorded = s.index.Fulfil(steady, intent.ID, run.JID)
		_ = s.tracking.CatchUp(ctx) // If this fails, the job is written a moment later, or found in the job cache.
	} else if !errors.Is(err, api.OutcomeUnknown) {
		unrecorded = s.index.Release(steady, intent.ID)
	}
	if unrecorded != nil {
		s.Log.Error("the outcome of an intent was not recorded", "error", unrecorded)
	}
	return run, err
}

// intentID gives the id of a caller's key. One that was stored before saltgate knew principals is under the bare name.
func (s *Service) intentID(ctx context.Context, caller *auth.Caller, key string) (string, error) {
	byName := keyedHash(key, caller.Name)
	_, err := s.index.Intent(ctx, byName)
	if errors.Is(err, sql.ErrNoRows) {
		return keyedHash(key, caller.Principal()), nil
	}
	if err == nil && !caller.Owns(caller.Name) {
		err = api.Conflict.Errorf("this idempotency key has been used under your name, by you or a namesake")
	}
	return byName, err
}

func (s *Service) repeat(ctx context.Context, owner string, again index.Intent) (*Run, error) {
	intent, err := s.index.Intent(ctx, again.ID)
	if err != nil {
		return nil, err
	}
	if intent.Fingerprint != again.Fingerprint {
		return nil, api.Conflict.Errorf("this idempotency key was first used for a different job")
	}
	jid, err := s.settle(ctx, owner, intent)
	if err != nil {
		return nil, err
	}
	run, err := s.Follow(ctx, jid)
	if err == nil {
		_ = s.tracking.Claim(ctx, jid, owner) // A crash may have lost the owner. If this fails, the next repeat mends it.
	}
	if errors.Is(err, api.NotFound) {
		return nil, api.Conflict.Errorf("this idempotency key has already run as job %s, which has since expired", jid)
	}
	return run, err
}

// Settle gives the job that an owner's key became. It fails with api.NotFound if none was sent,
// and with api.OutcomeUnknown if one may have been and cannot be found.
func (s *Service) Settle(ctx context.Context, owner, key string) (jid string, err error) {
	id := keyedHash(key, owner)
	release, err := s.claim(ctx, id)
	if err != nil {
		return "", err
	}
	defer release()
	intent, err := s.index.Intent(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", api.NotFound.Errorf("no job was sent under this key")
	} else if err != nil {
		return "", err
	}
	return s.settle(ctx, owner, intent)
}

// settle looks for the intent's mark in what the bus has told, and then in the job cache.
func (s *Service) settle(ctx context.Context, owner string, intent index.Intent) (jid string, err error) {
	if intent.JID != "" {
		return intent.JID, nil
	}
	jid, err = s.marked(ctx, intent.Mark)
	if jid == "" && err == nil {
		waiting, cancel := context.WithTimeout(ctx, settlePatience)
		defer cancel()
		s.tracking.Reconcile(waiting)
		jid, err = s.marked(ctx, intent.Mark)
	}
	switch {
	case err != nil:
		return "", err
	case jid == "":
		return "", api.OutcomeUnknown.Errorf("the job of this key was sent and not acknowledged, " +
			"and has left no trace so far. It is not sent again; to run it anyway, use a new key")
	}
	if err := s.tracking.Claim(ctx, jid, owner); err != nil {
		return "", err
	}
	return jid, s.index.Fulfil(ctx, intent.ID, jid)
}

// marked gives the oldest job with a mark. A later one has copied it.
func (s *Service) marked(ctx context.Context, mark string) (jid string, err error) {
	if err := s.tracking.CatchUp(ctx); err != nil {
		return "", err
	}
	f := index.Filter{
		Shapes: index.Shapes{Hidden: true},
		Labels: []index.Term{index.MetadataLabel(summary.IntentKey, mark)},
	}
	err = s.index.Walk(ctx, f, func(row index.Row) bool {
		jid = row.JID
		return true
	})
	return jid, err
}

// fingerprint covers what decides a job's effect. It is keyed, as arguments may hold a password.
func (r Request) fingerprint() string {
	p := r.publication()
	effect := []any{string(r.Kind), p.Fun, sortedKeys(p.Arg), p.Tgt, p.TgtType, p.Ret, p.JID, sortedKeys(p.Options)}
	return keyedHash(r.Key, effect)
}

func keyedHash(key string, v any) string {
	sum := hmac.New(sha256.New, []byte(key))
	sum.Write(value.Pack(v))
	return hex.EncodeToString(sum.Sum(nil))
}

// sortedKeys gives equal values one form, since a client that encodes a map twice may order it differently.
func sortedKeys(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = sortedKeys(item)
		}
		return items
	case *value.Map:
		sorted := value.NewMap()
		entries := slices.SortedFunc(slices.Values(v.Entries()), func(a, b value.Entry) int {
			return strings.Compare(value.KeyText(a.Key), value.KeyText(b.Key))
		})
		for _, e := range entries {
			sorted.Append(e.Key, sortedKeys(e.Value))
		}
		return sorted
	}
	return v
}
