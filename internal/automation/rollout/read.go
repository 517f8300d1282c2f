package rollout

import (
	"cmp"
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize"
)

// visible gives a rollout to its owner, and to those who read all jobs. To others it does not exist.
func (s *Service) visible(ctx context.Context, caller *auth.Caller, id string) (record, error) {
	r, err := s.record(ctx, id)
	if err == nil && !caller.Owns(r.owner) && !caller.Rights().ReadsAllJobs() {
		return record{}, noRollout(id)
	}
	return r, err
}

// Wait returns when a rollout has stopped, or when ctx ends.
func (s *Service) Wait(ctx context.Context, caller *auth.Caller, id string) {
	if _, err := s.visible(ctx, caller, id); err == nil {
		_, _ = s.await(ctx, id, func(r record) bool { return !r.active() }) // The read that follows meets any error again.
	}
}

// Get gives a rollout with its waves.
func (s *Service) Get(ctx context.Context, caller *auth.Caller, id string) (api.Rollout, error) {
	r, err := s.visible(ctx, caller, id)
	if err != nil {
		return api.Rollout{}, err
	}
	who, err := s.roster(ctx, id)
	if err != nil {
		return api.Rollout{}, err
	}
	waves, err := store.All(ctx, s.DB, scanJSON[wave],
		`SELECT wave FROM rollout_waves WHERE rollout = $1 AND number <= $2 ORDER BY number`, id, r.Waves)
	if err != nil {
		return api.Rollout{}, err
	}
	open := s.openTally(ctx, r)
	if r.Open != nil {
		waves = append(waves, wave{JID: r.Open.JID, Tally: open})
	}
	rollout := api.Rollout{
		RolloutSummary: r.summary(caller, open), Minions: who.Minions, Waves: []api.Wave{},
		NotStarted: who.Minions[r.started():], LeftOut: append([]string{}, who.LeftOut...),
	}
	for i, w := range waves {
		from, to := r.span(i)
		counts := w.Tally.of(to - from)
		rollout.Waves = append(rollout.Waves, api.Wave{
			Number: i + 1, JID: api.Known(w.JID), Minions: who.Minions[from:to],
			Status: normalize.JobStatus(counts), Counts: counts,
		})
	}
	if r.Open != nil { // Its counts so far may be those of a job that is over, while syndics can still add to them.
		rollout.Waves[len(waves)-1].Status = api.JobRunning
	}
	return rollout, nil
}

// List gives a page of the rollouts that the caller may see, newest first.
func (s *Service) List(ctx context.Context, caller *auth.Caller, cursor string, limit int) (api.RolloutList, error) {
	query := selectRecords + `WHERE id < $1 `
	args := []any{cmp.Or(cursor, store.AfterEveryID), limit + 1}
	if !caller.Rights().ReadsAllJobs() {
		query += `AND owner IN ($3, $4) `
		args = append(args, ownerColumns(caller)...)
	}
	list := api.RolloutList{Items: []api.RolloutSummary{}}
	var records []record
	var ids []string
	err := store.Each(ctx, s.DB, func(row store.Scanner) error {
		r, err := scanRecord(row)
		ids = append(ids, r.id)
		switch {
		case len(ids) > limit:
			list.NextCursor = &ids[limit-1]
		case err != nil:
			s.Log.Error("a stored rollout cannot be read", "id", r.id, "error", err)
		default:
			records = append(records, r)
		}
		return nil
	}, query+`ORDER BY id DESC LIMIT $2`, args...)
	for _, r := range records {
		list.Items = append(list.Items, r.summary(caller, s.openTally(ctx, r)))
	}
	return list, err
}

// openTally gives how far the open wave has got.
func (s *Service) openTally(ctx context.Context, r record) tally {
	if r.Open == nil || r.Open.JID == "" {
		return tally{}
	}
	run, err := s.Jobs.Follow(ctx, r.Open.JID)
	if err != nil {
		return tally{}
	}
	defer run.Close()
	return tallyOf(run.Job().Counts)
}

func (r record) summary(caller *auth.Caller, open tally) api.RolloutSummary {
	if !caller.Owns(r.owner) && !caller.Rights().Full() {
		masked, _ := normalize.MaskPillar(r.shown.Arg)
		r.shown.Arg, _ = masked.([]any)
	}
	job := r.shown.Job()
	return api.RolloutSummary{
		ID: r.id, Fun: *job.Fun, Arg: job.Arg, Kwarg: job.Kwarg, Tgt: *job.Tgt, TgtType: *job.TgtType,
		User: r.user(), Metadata: job.Metadata, Test: job.Test, StartedAt: r.StartedAt, EndedAt: api.Known(r.EndedAt),
		Status: r.Status, Reason: api.Known(r.Reason), Counts: r.counts(open),
		BatchSize: r.Size, Pause: r.Pause.Seconds(), FailureLimit: r.FailureLimit,
	}
}
