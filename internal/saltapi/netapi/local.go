package netapi

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/saltapi/batch"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

const defaultSubset = 3

func (c *Client) localAsync(ctx context.Context, caller *auth.Caller, low *value.Map) (any, error) {
	job, err := c.localJob(caller, low)
	if err != nil {
		return nil, err
	}
	run, err := c.o.Jobs.Start(ctx, caller, job)
	if errors.Is(err, api.NoMatch) {
		return value.NewMap(), nil
	} else if err != nil {
		return nil, inSaltsWords(err, api.KindLocal, caller)
	}
	defer run.Close()
	return value.NewMap("jid", run.JID, "minions", run.Minions), nil
}

// local serves local and local_subset: one map from each minion to its return.
func (c *Client) local(ctx context.Context, caller *auth.Caller, low *value.Map) (any, error) {
	var details *value.Map
	returns, err := c.onMinions(ctx, caller, low, func(job jobs.Request) (*value.Map, error) {
		run, err := c.start(ctx, caller, job, low)
		if err != nil {
			return nil, err
		}
		defer run.Close()
		details, err = gather(ctx, run, low, c.o.Config().HasSyndics())
		return bareReturns(details), err
	})
	if err != nil || !value.Truthy(low.Get("full_return")) {
		return returns, err
	}
	for minion, v := range returns.All() {
		if detail, ok := details.Get(minion).(*value.Map); ok {
			detail.Set("ret", v)
		}
	}
	return merge(returns, details), nil
}

func (c *Client) start(ctx context.Context, caller *auth.Caller, job jobs.Request, low *value.Map) (*jobs.Run, error) {
	job.Stream = true
	if job.Client != "local_subset" {
		return c.o.Jobs.Start(ctx, caller, job)
	}
	count, ok := number(firstGiven(low.Get("sub"), low.Get("subset"), defaultSubset))
	if !ok || count < 1 {
		return nil, api.InvalidRequest.Errorf("The field 'subset' must be a number of minions, at least 1")
	}
	return batch.Subset(ctx, c.o.Jobs, caller, job, int(min(count, 1<<30)))
}

// onMinions passes a lowstate's job through the shortcuts to run, which gives each minion's return.
// A target that matches nobody gives an empty map, which salt-api's clients expect.
func (c *Client) onMinions(
	ctx context.Context, caller *auth.Caller, low *value.Map, run func(jobs.Request) (*value.Map, error),
) (*value.Map, error) {
	job, err := c.localJob(caller, low)
	if err != nil {
		return nil, err
	}
	shortcuts := c.o.Shortcuts
	fun, single := job.Fun.(string)
	if !single || saltarg.Check(job.Arg) != nil { // Shortcuts parse the arguments, which otherwise only the minions do.
		shortcuts = nil
	}
	call := &Call{Caller: caller, Kind: api.KindLocal, Fun: fun, Arg: job.Arg, Kwarg: job.Kwarg}
	result, err := through(ctx, shortcuts, call, func(_ context.Context, call *Call) (any, error) {
		job.Arg, job.Kwarg = call.Arg, call.Kwarg
		returns, err := run(job)
		if errors.Is(err, api.NoMatch) {
			return value.NewMap(), nil
		}
		return withoutOthersSecrets(returns, job, caller), inSaltsWords(err, api.KindLocal, caller)
	})
	returns, _ := result.(*value.Map)
	return returns, err
}

// withoutOthersSecrets cleans the returns of the functions that show a minion's running jobs, whoever started them.
func withoutOthersSecrets(returns *value.Map, job jobs.Request, caller *auth.Caller) *value.Map {
	funs := append(value.Strings(job.Fun), value.Str(job.Fun))
	if returns == nil || !(normalize.Load{Kind: api.KindLocal, Fun: funs}).ShowsOtherJobs() {
		return returns
	}
	clean := normalize.Scrub(returns)
	if !caller.Rights().Full() {
		clean = normalize.MaskForOthers(clean)
	}
	return clean.(*value.Map)
}

// gather waits for a job, and gives what full_return shows of each minion.
// As salt-api does, it waits only for the minions that the master expects, unless syndics may name more.
func gather(ctx context.Context, run *jobs.Run, low *value.Map, hasSyndics bool) (*value.Map, error) {
	details := value.NewMap()
	awaited := map[string]bool{}
	for _, minion := range run.Minions {
		awaited[minion] = true
	}
	for len(awaited) > 0 || hasSyndics {
		e, err := run.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		detail := merge(value.NewMap("ret", e.Data.Get("return")), e.Data.Only("out", "retcode", "jid"))
		details.Set(e.Data.Text("id"), detail)
		delete(awaited, e.Data.Text("id"))
	}
	explain := value.Truthy(low.Get("expect_minions")) || value.Truthy(low.Get("show_timeout")) ||
		value.Truthy(low.Get("verbose"))
	for _, minion := range slices.Concat(run.Missing, slices.Sorted(maps.Keys(run.Statuses()))) {
		switch {
		case details.Has(minion):
		case explain || slices.Contains(run.Missing, minion):
			details.Append(minion, noResponse(run.JID))
		default:
			details.Append(minion, false)
		}
	}
	return details, nil
}

// noResponse is Salt's text, which clients search for.
func noResponse(jid string) *value.Map {
	return value.NewMap("out", "no_return", "ret", "Minion did not return. [No response]\n"+
		"The minions may not have all finished running and any remaining minions will return upon completion. "+
		"To look up the return data for this job later, run the following command:\n\nsalt-run jobs.lookup_jid "+jid,
		"retcode", 1)
}

func bareReturns(details *value.Map) *value.Map {
	returns := value.NewMap()
	for minion, v := range details.All() {
		if detail, ok := v.(*value.Map); ok {
			v = detail.Get("ret")
		}
		returns.Append(minion, v)
	}
	return returns
}
