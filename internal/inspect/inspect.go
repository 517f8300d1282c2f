// Package inspect shows what one minion holds beyond its grains: its pillar, mine, schedule, beacons and running jobs.
// What the master caches is read within the caller's rights. For the rest, a job is sent as the caller.
package inspect

import (
	"context"
	"errors"
	"io"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Service is safe for concurrent use.
type Service struct {
	fleet *fleet.Service
	jobs  *jobs.Service
	trail *audit.Trail
}

// New gives a service over the others.
func New(fleet *fleet.Service, jobs *jobs.Service, trail *audit.Trail) *Service {
	return &Service{fleet, jobs, trail}
}

// Schedules asks a minion for its own schedule.
func (s *Service) Schedules(ctx context.Context, caller *auth.Caller, id string) (api.MinionSchedules, error) {
	fromPillar, own, err := s.listApart(ctx, caller, id, "schedule.list",
		value.NewMap("where", "pillar"), value.NewMap("where", "opts"))
	return normalize.Schedules(fromPillar, own), err
}

// Beacons asks a minion for its beacons.
func (s *Service) Beacons(ctx context.Context, caller *auth.Caller, id string) (api.Beacons, error) {
	fromPillar, own, err := s.listApart(ctx, caller, id, "beacons.list",
		value.NewMap("include_opts", false), value.NewMap("include_pillar", false))
	return normalize.Beacons(fromPillar, own), err
}

// listApart runs a listing twice, as a whole one does not tell which entries come from pillar. The two run in turn:
// on the minion both wait for the same event, so at once they could get each other's answer.
func (s *Service) listApart(
	ctx context.Context, caller *auth.Caller, id, fun string, onlyPillar, onlyOwn *value.Map,
) (fromPillar, own *value.Map, err error) {
	onlyPillar.Set("return_yaml", false)
	onlyOwn.Set("return_yaml", false)
	fromPillar, err = ask[*value.Map](ctx, s, caller, id, fun, onlyPillar)
	if err == nil {
		own, err = ask[*value.Map](ctx, s, caller, id, fun, onlyOwn)
	}
	return fromPillar, own, err
}

// Running asks a minion which jobs it is working on.
func (s *Service) Running(ctx context.Context, caller *auth.Caller, id string) (api.RunningJobs, error) {
	result, err := ask[[]any](ctx, s, caller, id, "saltutil.running", nil)
	return normalize.RunningJobs(result), err
}

// An Action is a function that acts on one entry of a minion's schedule, or on one of its beacons.
type Action string

// The actions.
const (
	EnableSchedule  Action = "schedule.enable_job"
	DisableSchedule Action = "schedule.disable_job"
	RunSchedule     Action = "schedule.run_job"
	EnableBeacon    Action = "beacons.enable_beacon"
	DisableBeacon   Action = "beacons.disable_beacon"
)

// Request gives the job that does an action to the schedule entry or beacon of that name.
func (s *Service) Request(
	ctx context.Context, caller *auth.Caller, id string, action Action, name string,
) (jobs.Request, error) {
	kwarg := value.NewMap("name", name)
	if action == RunSchedule {
		kwarg.Set("force", true) // Otherwise Salt does not run a disabled entry, and reports success.
	}
	return s.requestFor(ctx, caller, id, string(action), kwarg)
}

func (s *Service) requestFor(
	ctx context.Context, caller *auth.Caller, id, fun string, kwarg *value.Map,
) (jobs.Request, error) {
	_, err := s.fleet.Visible(ctx, caller, id)
	one := target.Spec{Tgt: []any{id}, Type: target.List}
	return jobs.Request{Kind: api.KindLocal, Fun: fun, Kwarg: kwarg, Target: one}, err
}

// ask runs a function on one minion, as the caller, and gives its result unmasked. Neither the master nor
// the history keeps that.
func ask[T any](
	ctx context.Context, s *Service, caller *auth.Caller, id, fun string, kwarg *value.Map,
) (result T, err error) {
	request, err := s.requestFor(ctx, caller, id, fun, kwarg)
	if err != nil {
		return result, err
	}
	request.Stream = true
	request.Options = value.NewMap("nocache", true)
	request.Metadata = value.NewMap(normalize.InspectionMark, true)
	run, err := s.jobs.Start(ctx, caller, request)
	if err != nil {
		return result, err
	}
	defer run.Close()
	event, err := run.Next(ctx)
	for err == nil && event.Data.Text("id") != id { // Any minion can send a return for any job.
		event, err = run.Next(ctx)
	}
	if errors.Is(err, io.EOF) {
		return result, api.Unavailable.Errorf("the minion %.100q did not answer %s", id, fun)
	}
	if err != nil {
		return result, err
	}
	answer, err := normalize.Result(event.Tag, event.Data)
	if err != nil {
		return result, err
	}
	result, ok := answer.(T)
	if !ok || normalize.Trimmed(answer) {
		return result, api.MasterError.Errorf("the minion's answer to %s cannot be read, or is too large for an event", fun)
	}
	return result, nil
}
