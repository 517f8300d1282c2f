package rollout

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/target"
)

// firstWaveTimeout is how long Create waits to hear whether the master takes the first wave.
const firstWaveTimeout = 10 * time.Second

// Create fixes the minions of a rollout, starts it, and gives its id.
// If the master refuses the first wave, there is no rollout.
func (s *Service) Create(ctx context.Context, caller *auth.Caller, request Request) (id string, err error) {
	if err := caller.MayWrite(); err != nil {
		return "", err
	}
	if err := request.check(); err != nil {
		return "", err
	}
	size, err := jobs.ParseBatchSize(request.BatchSize)
	if err != nil {
		return "", err
	}
	parsed, err := target.Parse(request.Job.Target, s.Config.Current().Targeting())
	if err != nil {
		return "", err
	}
	if id, err := s.repeated(ctx, caller, request); !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	now := s.now().UTC()
	id = store.NewID(now)
	who, err := s.findMinions(ctx, caller, id, request.Job, parsed)
	if err != nil {
		return "", err
	}
	resourcesApart := who.arrange(request.Job.Fun)
	r := record{id: id, owner: caller.Principal(), shown: request.shown(parsed.Normal)}
	r.shown.User = caller.Name
	r.progress = progress{
		Size:         min(size.Of(len(who.Minions)), len(who.Minions)),
		Pause:        time.Duration(request.Pause * float64(time.Second)),
		FailureLimit: request.FailureLimit,
		Total:        len(who.Minions),
		LeftOut:      len(who.LeftOut),
		Silent:       who.silent(),
		Resources:    resourcesApart,
		LoginID:      caller.LoginID,
		Status:       api.RolloutRunning,
		StartedAt:    now,
	}
	r.stopBeforeFirstWave()
	inserted, err := s.insert(ctx, r, who, request)
	if err != nil {
		return "", err
	}
	if !inserted {
		return s.repeated(ctx, caller, request)
	}
	s.Trail.Record(ctx, audit.Entry{
		Action: api.AuditRolloutStart, Subject: id, Tgt: parsed.Normal.Tgt, TgtType: parsed.Normal.TgtType,
		Minions: who.Minions,
	})
	return id, s.firstWave(ctx, id)
}

// repeated gives the rollout that the request's key has already made, or sql.ErrNoRows.
func (s *Service) repeated(ctx context.Context, caller *auth.Caller, request Request) (id string, err error) {
	const query = `SELECT id FROM rollouts WHERE owner IN ($1, $2) AND idempotency_key = $3`
	id, err = store.One(ctx, s.DB, store.Column[string], query, append(ownerColumns(caller), request.Key)...)
	if err != nil {
		return "", err
	}
	first, err := s.request(ctx, id)
	if err == nil && !first.fields().Equal(request.fields()) {
		err = api.Conflict.Errorf("this idempotency key was first used for a different rollout")
	}
	return id, err
}

// firstWave gives the master's refusal of the first wave, if it comes soon, and then removes the rollout.
func (s *Service) firstWave(ctx context.Context, id string) error {
	waiting, cancel := context.WithTimeout(ctx, firstWaveTimeout)
	defer cancel()
	decided := func(r record) bool { return r.Waves > 0 || !r.active() || (r.Open != nil && r.Open.JID != "") }
	r, _ := s.await(waiting, id, decided)
	if r.Refusal == "" || r.Waves > 0 {
		return nil
	}
	_, err := s.DB.ExecDurably(ctx, `DELETE FROM rollouts WHERE id = $1`, id)
	return errors.Join(r.Refusal.Errorf("%s", r.Reason), err)
}
