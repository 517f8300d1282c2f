package localcache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func (r *read) listJobs(ctx context.Context) (any, error) {
	filter, ok := parseSearch(r.args, "search_")
	if !ok {
		return nil, errUnanswered
	}
	entries, err := r.entries(ctx)
	if err != nil {
		return nil, err
	}
	entries = filter.apply(entries)
	size := 2
	for _, e := range entries {
		size += len(e.key) + len(e.summary) + len(": , ")
	}
	answer := append(make(json.RawMessage, 0, size), '{')
	for i, e := range entries {
		if i > 0 {
			answer = append(answer, ", "...)
		}
		answer = append(answer, e.key...)
		answer = append(answer, ": "...)
		answer = append(answer, r.summary(e)...)
	}
	return withOutputter(r.args.Get("outputter"), append(answer, '}')), nil
}

func (r *read) listJobsFilter(ctx context.Context) (any, error) {
	count, _ := r.args.Get("count").(int64)
	if count <= 0 {
		return nil, errUnanswered
	}
	entries, err := r.entries(ctx)
	if err != nil {
		return nil, err
	}
	filter, given := r.args.Lookup("filter_find_job")
	answer := []any{}
	for _, e := range slices.Backward(entries) {
		if int64(len(answer)) == count {
			break
		}
		if given && !value.Truthy(filter) || !slices.Equal(e.functions, []string{"saltutil.find_job"}) {
			answer = append(answer, r.withJID(e))
		}
	}
	slices.Reverse(answer)
	return withOutputter(r.args.Get("outputter"), answer), nil
}

func (r *read) lastRun(ctx context.Context) (any, error) {
	filter, ok := parseSearch(r.args, "")
	// Without the index this takes two calls to the master, and a shortcut may make only one.
	if !ok || value.Truthy(r.args.Get("outputter")) || !r.index.Current() {
		return nil, errUnanswered
	}
	entries, err := r.listing.current(ctx, r.Service)
	if err != nil {
		return nil, err
	}
	entries = filter.apply(entries)
	if len(entries) == 0 {
		return false, nil
	}
	jid := entries[len(entries)-1].jid
	record, err := r.indexed(ctx, jid)
	if err != nil {
		return nil, err
	}
	return value.NewMap(jid, r.detail(ctx, record)), nil
}

func (r *read) summary(e *entry) json.RawMessage {
	if e.withoutPillar != nil && !r.seesPillarOf(e.owner) {
		return e.withoutPillar
	}
	return e.summary
}

// withJID gives an entry of jobs.list_jobs_filter, which names its job and has no end.
func (r *read) withJID(e *entry) json.RawMessage {
	summary := r.summary(e)
	head := summary[:bytes.LastIndex(summary, []byte(`, "StartTime": `))]
	return fmt.Appendf(nil, `%s, "JID": %s, "StartTime": %q}`, head, e.key, normalize.StartTime(e.jid))
}

// entries gives every job, oldest first: from the index, or else from the master.
func (r *read) entries(ctx context.Context) ([]*entry, error) {
	if r.index.Current() {
		if entries, err := r.listing.current(ctx, r.Service); !errors.Is(err, errUnanswered) {
			return entries, err
		}
	}
	answer, err := r.ask(ctx, "jobs.list_jobs", nil)
	if err != nil {
		return nil, err
	}
	cache := jobcache.Configured(r.config.Current())
	loads, _, ok := normalize.ListedJobs(answer)
	if !ok {
		return nil, api.Unavailable.Errorf("The master cannot list the job cache %s, "+
			"and saltgate has not read it to its end yet", cache.Name)
	}
	entries := make([]*entry, 0, len(loads))
	for _, jid := range slices.Sorted(maps.Keys(loads)) {
		if record, _, ok := cache.Record(normalize.Stored{JID: jid, Loads: []any{loads[jid]}}); ok {
			listed, _ := loads[jid].(*value.Map)
			r.complete(&record.Load)
			entries = append(entries, newEntry(record.Load, normalize.ParseJobTime(listed.Text("EndTime"))))
		}
	}
	return entries, nil
}

// entry is one job of a listing, encoded once, with what searches look at.
type entry struct {
	jid, owner         string
	functions, targets []string
	metadata           *value.Map
	key, summary       json.RawMessage
	// withoutPillar is set if the job has inline pillar.
	withoutPillar json.RawMessage
}

func newEntry(load normalize.Load, ended time.Time) *entry {
	summary := load.Summary(ended)
	e := &entry{
		jid: load.JID, owner: load.Owner, metadata: load.Metadata,
		key: value.SpacedJSON(load.JID), summary: slices.Clone(value.SpacedJSON(summary)),
		functions: texts(summary.Get("Function")), targets: texts(summary.Get("Target")),
	}
	if arg, masked := normalize.MaskPillar(summary.Get("Arguments")); masked {
		summary.Set("Arguments", arg)
		e.withoutPillar = value.SpacedJSON(summary)
	}
	return e
}

func texts(v any) []string {
	if text, ok := v.(string); ok {
		return []string{text}
	}
	return value.Strings(v)
}
