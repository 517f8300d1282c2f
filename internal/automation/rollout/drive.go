package rollout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	retryAfter = 2 * time.Second
	// retention is how long a rollout is kept after it has stopped.
	retention = 30 * 24 * time.Hour
	// doubtAfter is the age past which a wave with no record of its sending counts as unknown, and is not sent.
	// It lies well inside the time for which the job service remembers a key.
	doubtAfter = 24 * time.Hour
)

// Run drives every rollout that has work to do, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var drivers sync.WaitGroup
	defer drivers.Wait()
	var driven sync.Map
	var swept time.Time
	for ctx.Err() == nil {
		changed := s.changes.next()
		ids, err := store.All(ctx, s.DB, store.Column[string], `SELECT id FROM rollouts WHERE ended_at IS NULL`)
		for _, id := range ids {
			if _, has := driven.LoadOrStore(id, nil); !has {
				drivers.Go(func() {
					s.drive(ctx, id)
					driven.Delete(id)
					s.changes.announce() // It may have been resumed since the driver last looked.
				})
			}
		}
		if err == nil && time.Since(swept) > time.Hour {
			swept = time.Now()
			_, err = s.DB.Exec(ctx, `DELETE FROM rollouts WHERE ended_at < $1`, s.RetentionNow().Add(-retention).Unix())
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Error("reading the rollouts", "error", err)
		}
		awaitChange(ctx, changed)
	}
}

// drive takes one stored step at a time, so a restart goes on from wherever the last one ended.
func (s *Service) drive(ctx context.Context, id string) {
	for ctx.Err() == nil {
		r, err := s.record(ctx, id)
		switch {
		case errors.Is(err, api.NotFound):
			return
		case err != nil:
		case !r.active():
			s.Log.Info("rollout stopped", "id", id, "user", r.owner, "status", r.Status, "waves", r.Waves)
			return
		case r.Open == nil:
			err = s.pauseAndBegin(ctx, r)
		case r.Open.JID == "":
			err = s.sendWave(ctx, r)
		default:
			err = s.followWave(ctx, r)
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Error("a rollout cannot advance, and will try again", "id", id, "error", err)
			cluster.Sleep(ctx, retryAfter)
		}
	}
}

// pauseAndBegin opens the next wave after the pause, unless the rollout changes first.
// The date only tells how much of the pause is left. From then on elapsed time counts.
func (s *Service) pauseAndBegin(ctx context.Context, r record) error {
	if left := min(r.NextAt.Sub(s.now()), max(r.Pause, retryAfter)); left > 0 {
		pausing, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		_, err := s.await(pausing, r.id, func(now record) bool { return !now.active() || !now.sameWave(&r.progress) })
		if pausing.Err() == nil || ctx.Err() != nil {
			return err
		}
	}
	return s.step(ctx, r, func(p *progress) { p.beginWave(s.now()) })
}

// step makes a change that was decided on from r. It is dropped if the waves have moved on since,
// which they can under a leader that was held up while another took over.
func (s *Service) step(ctx context.Context, r record, change func(*progress)) error {
	return s.update(ctx, r.id, false, func(p *progress) error {
		if p.sameWave(&r.progress) {
			change(p)
		}
		return nil
	})
}

// sendWave sends the open wave, unless that has been done or may have been.
func (s *Service) sendWave(ctx context.Context, r record) error {
	key := fmt.Sprintf("rollout:%s:%d", r.id, r.Waves+1)
	from, to := r.span(r.Waves)
	jid, err := s.Jobs.Settle(ctx, r.owner, key)
	neverSent := errors.Is(err, api.NotFound)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, api.OutcomeUnknown), neverSent && s.now().Sub(r.Open.BegunAt) > doubtAfter:
		return s.endWave(ctx, r, tally{Unknown: to - from})
	case neverSent && r.Status != api.RolloutRunning:
		return s.step(ctx, r, func(p *progress) { p.Open = nil })
	case neverSent:
		jid, err = s.start(ctx, r, key)
	case err != nil:
		return err
	}
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return s.step(ctx, r, func(p *progress) {
			p.Open.JID = jid
			if p.Status == api.RolloutRunning {
				p.Reason = ""
			}
		})
	case !refused || refusal.Code == api.OutcomeUnknown:
		return err // The next step settles it.
	case refusal.Code == api.NoMatch: // Their keys have been removed since the start.
		return s.endWave(ctx, r, tally{NoResponse: to - from})
	default:
		return s.step(ctx, r, func(p *progress) { p.withdrawWave(refusal, s.now().Add(retryAfter)) })
	}
}

func (s *Service) start(ctx context.Context, r record, key string) (jid string, err error) {
	owner, ownerErr := s.Auth.Resume(ctx, r.LoginID)
	request, requestErr := s.request(ctx, r.id)
	who, rosterErr := s.roster(ctx, r.id)
	if err := errors.Join(ownerErr, requestErr, rosterErr); err != nil {
		return "", err
	}
	from, to := r.span(r.Waves)
	job := markAsPart(r.id, request.Job)
	job.Key = key
	job.Target = target.Spec{Tgt: value.FromStrings(who.Minions[from:to]), Type: target.List}
	run, err := s.Jobs.Start(ctx, owner, job)
	if err != nil {
		return "", err
	}
	run.Close()
	return run.JID, nil
}

func (s *Service) followWave(ctx context.Context, r record) error {
	from, to := r.span(r.Waves)
	run, err := s.Jobs.Follow(ctx, r.Open.JID)
	if errors.Is(err, api.NotFound) {
		return s.endWave(ctx, r, tally{Unknown: to - from})
	}
	if err != nil {
		return err
	}
	defer run.Close()
	job, err := run.Wait(ctx)
	if err != nil {
		return err
	}
	// A minion that the job does not account for must not pass for a success.
	result := tallyOf(job.Counts)
	result.Unknown += result.of(to - from).Pending
	return s.endWave(ctx, r, result)
}

func (s *Service) endWave(ctx context.Context, r record, result tally) error {
	return s.step(ctx, r, func(p *progress) { p.endWave(result, s.now()) })
}
