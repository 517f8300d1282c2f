package localcache

import (
	"context"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func (r *read) listJob(ctx context.Context) (any, error) {
	return r.withDetail(ctx, func(detail *value.Map) any {
		answer := value.NewMap("jid", r.args.Get("jid"))
		for key, v := range detail.All() {
			answer.Append(key, v)
		}
		return answer
	})
}

func (r *read) printJob(ctx context.Context) (any, error) {
	return r.withDetail(ctx, func(detail *value.Map) any { return value.NewMap(r.args.Get("jid"), detail) })
}

func (r *read) lookupJID(ctx context.Context) (any, error) {
	return r.withDetail(ctx, func(detail *value.Map) any {
		answer := value.NewMap()
		results := detail.Map("Result")
		var outputter any
		for minion := range results.Named() {
			if returned, given := r.args.Lookup("returned"); !given || value.Truthy(returned) {
				answer.Append(minion, results.Map(minion).Get("return"))
			}
			if outputter == nil {
				outputter = results.Map(minion).Get("out")
			}
		}
		for _, minion := range detail.List("Minions") {
			if value.Truthy(r.args.Get("missing")) && !results.Has(minion) {
				answer.Append(minion, "Minion did not return")
			}
		}
		return withOutputter(outputter, answer)
	})
}

// exitSuccess reports whether each minion's return is truthy, as Salt does. That says nothing of whether it succeeded.
func (r *read) exitSuccess(ctx context.Context) (any, error) {
	return r.withDetail(ctx, func(detail *value.Map) any {
		answer := value.NewMap()
		results := detail.Map("Result")
		for _, minion := range detail.List("Minions") {
			answer.Append(minion, false)
		}
		for minion := range results.Named() {
			if value.Truthy(results.Map(minion).Get("return")) {
				answer.Set(minion, true)
			}
		}
		return answer
	})
}

func withOutputter(outputter, answer any) any {
	if value.Truthy(outputter) {
		return value.NewMap("outputter", outputter, "data", answer)
	}
	return answer
}

// withDetail finds the job that the call names, and shapes it for the caller.
func (r *read) withDetail(ctx context.Context, shape func(detail *value.Map) any) (any, error) {
	jid := r.args.Text("jid")
	if !normalize.ValidJID(jid) {
		return nil, errUnanswered
	}
	record, err := r.indexed(ctx, jid)
	if err == nil {
		return shape(r.detail(ctx, record)), nil
	} else if !errors.Is(err, errUnanswered) {
		return nil, err
	}
	answer, err := r.ask(ctx, "jobs.list_job", value.NewMap("jid", jid))
	detail, _ := answer.(*value.Map)
	if err != nil || detail.Map("Result") == nil {
		return r.scrub(answer), err
	}
	record = normalize.Record{Load: normalize.Load{JID: jid}}
	if stored, found := normalize.StoredFromDetail(jid, detail); found {
		record, _, _ = jobcache.Configured(r.config.Current()).Record(stored)
		record.EndedAt = normalize.ParseJobTime(detail.Text("EndTime"))
		r.complete(&record.Load)
		known, _, _, _ := r.index.Load(ctx, jid) // Without it, the job has no owner.
		record.Load.Owner = known.Owner
	}
	return shape(r.detail(ctx, record)), nil
}

// indexed gives a job from the index, as the job cache would have it.
func (r *read) indexed(ctx context.Context, jid string) (normalize.Record, error) {
	current := r.index.Current()
	record, err := r.index.Record(ctx, jid)
	switch {
	case err == nil && record.Load.Uncached && len(record.Returns) > 0:
		// The master has stored this wheel call under another jid, so only the index can answer.
		return record, r.nameMaster(ctx, &record.Load)
	case !current, errors.Is(err, api.NotFound):
		// The salt command may have published it a moment ago.
		return record, errUnanswered
	case err != nil:
		return record, err
	case record.Load.Kind != api.KindLocal && len(record.Returns) == 0:
		// A runner or wheel job is stored when it ends.
		return normalize.Record{Load: normalize.Load{JID: jid}}, nil
	case !r.complete(&record.Load) || slices.ContainsFunc(record.Returns, incomplete):
		return record, errUnanswered
	}
	record.EndedAt = r.endTime(record.EndedAt)
	return record, nil
}

// incomplete reports whether the job cache may hold another return than the index does.
func incomplete(ret normalize.Return) bool {
	return ret.Lost || ret.Unconfirmed || normalize.Trimmed(ret.Value)
}

func (r *read) detail(ctx context.Context, record normalize.Record) *value.Map {
	record = r.index.Visible(ctx, r.call.Caller, record)
	if !r.seesPillarOf(record.Load.Owner) {
		masked, _ := normalize.MaskPillar(record.Load.Arg)
		record.Load.Arg, _ = masked.([]any)
	}
	return record.Detail()
}
