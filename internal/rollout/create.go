package rollout

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/audit"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/batch"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// firstWavePatience is how long Create waits to hear whether the master takes the first wave.
const firstWavePatience = 10 * time.Second

// Create fixes the minions of a rollout, starts it, and gives its id. If the master refuses the first wave, there is no rollout.
func (s *Service) Create(ctx context.Context, caller *auth.Caller, request Request) (id string, err error) {
	size, sizeErr := batch.ParseSize(request.BatchSize)
	parsed, targetErr := target.Parse(request.Job.Target, s.Config.Current().Nodegroups)
	if err := cmp.Or(caller.MayWrite(), request.check(), sizeErr, targetErr); err != nil {
		return "", err
	}
	if id, err := s.repeated(ctx, caller, request); !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	now := s.now().UTC()
	id = store.NewID(now)
	who, err := s.callRoll(ctx, caller, id, request.Job, parsed)
	if err != nil {
		return "", err
	}
	inserted, err := s.insert(ctx, record{id: id, owner: caller.Name, shown: request.shown(parsed.Normal), progress: progress{
		Size: min(size.Of(len(who.Minions)), len(who.Minions)), Pause: time.Duration(request.Pause * float64(time.Second)),
		FailureLimit: request.FailureLimit, Total: len(who.Minions), LeftOut: len(who.LeftOut),
		LoginID: caller.LoginID, Status: api.RolloutRunning, StartedAt: now,
	}}, who, request)
	if err != nil {
		return "", err
	}
	if !inserted {
		return s.repeated(ctx, caller, request)
	}
	s.Trail.Record(ctx, audit.Entry{Action: api.AuditRolloutStart, Subject: id, Tgt: parsed.Normal.Tgt, TgtType: parsed.Normal.TgtType, Minions: who.Minions})
	return id, s.firstWave(ctx, id)
}

// repeated gives the rollout that the request's key has already made, or sql.ErrNoRows.
func (s *Service) repeated(ctx context.Context, caller *auth.Caller, request Request) (id string, err error) {
	id, err = store.One(ctx, s.DB, store.Column[string], `SELECT id FROM rollouts WHERE owner = $1 AND idempotency_key = $2`, caller.Name, request.Key)
	if err != nil {
		return "", err
	}
	first, err := s.request(ctx, id)
	if err == nil && !first.fields().Equal(request.fields()) {
		err = api.Conflict.Errorf("this idempotency key was first used for a different rollout")
	}
	return id, err
}

// callRoll pings the target, as Salt's own batch does. Waves go to lists of ids, which no minion checks
// against the target. So where the master only guesses from its cache, each minion must confirm by answering.
func (s *Service) callRoll(ctx context.Context, caller *auth.Caller, id string, job jobs.Request, t *target.Target) (roster, error) {
	ping, err := s.Jobs.Start(ctx, caller, within(id, jobs.Request{Fun: "test.ping", Target: job.Target, Timeout: job.Timeout}))
	switch {
	case errors.Is(err, api.Forbidden):
		return roster{}, api.Forbidden.Errorf("a rollout finds its minions with test.ping, which the master denied on this target")
	case errors.Is(err, api.OutcomeUnknown):
		return roster{}, errNoRoll
	case err != nil:
		return roster{}, err
	}
	defer ping.Close()
	guessed := t.Uses(target.Grain, target.GrainPCRE, target.Pillar, target.PillarPCRE, target.PillarExact, target.IPCIDR, target.Range)
	if !guessed && !value.Truthy(s.Config.Current().Opts.Get("order_masters")) {
		return rosterByID(ping, t)
	}
	if _, err := ping.Wait(ctx); err != nil {
		return roster{}, errNoRoll
	}
	var who roster
	statuses := ping.Statuses()
	for _, minion := range slices.Sorted(maps.Keys(statuses)) {
		if statuses[minion] == api.ReturnSucceeded {
			who.Minions = append(who.Minions, minion)
		} else {
			who.LeftOut = append(who.LeftOut, minion)
		}
	}
	if len(who.Minions) == 0 {
		return who, api.NoMatch.Errorf("no minion confirmed that it matches the target; job %s names those that were asked", ping.JID)
	}
	return who, nil
}

// rosterByID decides for each expected minion as the minion itself would. Without its data cache
// the master expects every minion to answer a compound target, even one on ids alone.
func rosterByID(ping *jobs.Run, t *target.Target) (roster, error) {
	who := roster{LeftOut: ping.Missing}
	for _, id := range slices.Sorted(slices.Values(ping.Minions)) {
		match, err := t.Accepts(target.Minion{ID: id})
		if err != nil {
			return who, err
		}
		if match == target.Yes {
			who.Minions = append(who.Minions, id)
		}
	}
	if len(who.Minions) == 0 {
		return who, api.NoMatch.Errorf("no minion matches the target %.200q", t.Normal.Tgt)
	}
	return who, nil
}

var errNoRoll = api.MasterUnavailable.Errorf("the master went away while the rollout's minions were being found; no wave was sent")

// firstWave gives the master's refusal of the first wave, if it comes soon, and then removes the rollout.
func (s *Service) firstWave(ctx context.Context, id string) error {
	patient, cancel := context.WithTimeout(ctx, firstWavePatience)
	defer cancel()
	r, _ := s.await(patient, id, func(r record) bool { return r.Waves > 0 || !r.active() || (r.Open != nil && r.Open.JID != "") })
	if r.Refusal == "" || r.Waves > 0 {
		return nil
	}
	_, err := s.DB.ExecDurably(ctx, `DELETE FROM rollouts WHERE id = $1`, id)
	return errors.Join(r.Refusal.Errorf("%s", r.Reason), err)
}
