package batch

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Subset starts a job on at most count of its target's minions, chosen at random among those that
// answer and have the function. The caller needs the right to sys.list_functions. If none has, the error is api.NoMatch.
func Subset(
	ctx context.Context, service *jobs.Service, caller *auth.Caller, job jobs.Request, count int,
) (*jobs.Run, error) {
	wanted := value.Strings(job.Fun)
	if one, ok := job.Fun.(string); ok {
		wanted = []string{one}
	}
	hasAll := func(answer any) bool {
		has := value.Strings(answer)
		return !slices.ContainsFunc(wanted, func(fun string) bool { return !slices.Contains(has, fun) })
	}
	// Naming the functions keeps each minion from listing its thousands of others.
	able, err := probe(ctx, service, caller, job, "sys.list_functions", value.FromStrings(wanted), hasAll)
	if err != nil {
		return nil, err
	}
	rand.Shuffle(len(able), func(i, j int) { able[i], able[j] = able[j], able[i] })
	return service.Start(ctx, caller, targeting(job, able[:min(count, len(able))]))
}

// probe runs another function on a job's target, and gives the minions whose answer fits, sorted. None is api.NoMatch.
func probe(ctx context.Context, service *jobs.Service, caller *auth.Caller, job jobs.Request,
	fun string, arg []any, fits func(answer any) bool,
) ([]string, error) {
	run, err := service.Start(ctx, caller, jobs.Request{
		Kind: api.KindLocal, Client: job.Client, Fun: fun, Arg: arg, Target: job.Target, Lenient: job.Lenient,
		Timeout: job.Timeout, GatherTimeout: job.GatherTimeout, Stream: true,
	})
	if err != nil {
		return nil, err
	}
	defer run.Close()
	var minions []string
	for {
		e, err := run.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if fits(e.Data.Get("return")) {
			minions = append(minions, e.Data.Text("id"))
		}
	}
	if len(minions) == 0 {
		return nil, api.NoMatch.Errorf("no minion of the target is able to run the job")
	}
	slices.Sort(minions)
	return slices.Compact(minions), nil
}

// targeting aims a job at exactly these minions.
func targeting(job jobs.Request, minions []string) jobs.Request {
	job.Target = target.Spec{Tgt: value.FromStrings(minions), Type: "list"}
	job.Stream = true
	return job
}
