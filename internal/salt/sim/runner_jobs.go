package sim

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

var jobRunners = clientModule{
	"jobs.list_jobs": {"search_metadata=None, search_function=None, search_target=None", "Lists jobs by jid.", listJobs},
	"jobs.list_jobs_filter": {
		"count, filter_find_job=True", "Lists the latest jobs.",
		func(c *clientCall, a arguments) (any, error) {
			count, err := a.number("count")
			jobs := []any{}
			for _, jid := range c.master.storedJIDs() {
				job := summary(jid, c.master.storedLoad(jid))
				if job.Get("Function") != "saltutil.find_job" || !a.flag("filter_find_job") {
					job.Set("JID", jid)
					jobs = append(jobs, job)
				}
			}
			return jobs[len(jobs)-min(len(jobs), max(0, int(count))):], err
		},
	},
	"jobs.list_job": {
		"jid, ext_source=None", "Gives a job with its returns.",
		func(c *clientCall, a arguments) (any, error) {
			return merged(value.NewMap("jid", a.Get("jid")), c.master.storedJob(a.str("jid"))), nil
		},
	},
	"jobs.print_job": {
		"jid, ext_source=None", "Gives a job with its returns, under its jid.",
		func(c *clientCall, a arguments) (any, error) {
			return value.NewMap(a.Get("jid"), c.master.storedJob(a.str("jid"))), nil
		},
	},
	"jobs.lookup_jid": {"jid, ext_source=None, missing=False", "Gives what each minion answered.", lookupJID},
	"jobs.active":     {"", "Lists the jobs that minions are running.", activeJobs},
}

// summary is a job as the jobs runner shows it, with Salt's placeholders for what the load lacks.
func summary(jid string, load *value.Map) *value.Map {
	filled := merged(value.NewMap(
		"fun", "unknown-function", "arg", []any{}, "tgt", "unknown-target", "tgt_type", "list", "user", "root",
	), load)
	job := value.NewMap("Function", filled.Get("fun"), "Arguments", filled.Get("arg"), "Target", filled.Get("tgt"),
		"Target-type", filled.Get("tgt_type"), "User", filled.Get("user"), "StartTime", "")
	if metadata, ok := merged(load.Map("kwargs"), load).Lookup("metadata"); ok {
		job.Set("Metadata", metadata)
	}
	if at, err := time.Parse(jidLayout, jid[:min(14, len(jid))]+"."+jid[min(14, len(jid)):]); err == nil {
		job.Set("StartTime", at.Format(cacheTimeLayout))
	}
	return job
}

func (m *Master) withEndTime(jid string, job *value.Map) *value.Map {
	if end, err := os.ReadFile(m.jobPath(jid, "endtime")); err == nil {
		job.Set("EndTime", string(end))
	}
	return job
}

func (m *Master) storedJob(jid string) *value.Map {
	load := m.storedLoad(jid)
	job := merged(summary(jid, load), load.Only("Minions"), value.NewMap("Result", m.storedReturns(jid)))
	if load.Len() == 0 {
		return merged(value.NewMap("Error", "Cannot contact returner or no job with this jid"),
			job.Only("StartTime", "Result"))
	}
	return m.withEndTime(jid, job)
}

func listJobs(c *clientCall, a arguments) (any, error) {
	jobs := value.NewMap()
	for _, jid := range c.master.storedJIDs() {
		job := summary(jid, c.master.storedLoad(jid))
		if found(a.Get("search_function"), job.Get("Function")) && found(a.Get("search_target"), job.Get("Target")) &&
			sharesEntry(a.Map.Map("search_metadata"), job.Map("Metadata")) {
			jobs.Append(jid, c.master.withEndTime(jid, job))
		}
	}
	return jobs, nil
}

// found reports whether one of the globs of a search matches a field. No search finds everything.
func found(search, field any) bool {
	return search == nil || slices.ContainsFunc(names(search), func(glob string) bool {
		return slices.ContainsFunc(names(field), func(text string) bool { return pyre.Glob(strings.TrimSpace(glob), text) })
	})
}

func sharesEntry(search, metadata *value.Map) bool {
	for key, want := range search.All() {
		if got, ok := metadata.Lookup(key); ok && value.Equal(got, want) {
			return true
		}
	}
	return search == nil
}

func lookupJID(c *clientCall, a arguments) (any, error) {
	job := c.master.storedJob(a.str("jid"))
	answers := value.NewMap()
	var outputter any
	for id := range job.Map("Result").Named() {
		ret := job.Map("Result").Map(id)
		answers.Append(id, ret.Get("return"))
		outputter = ret.Get("out")
	}
	for _, id := range job.List("Minions") {
		if a.flag("missing") && !answers.Has(id) {
			answers.Append(id, "Minion did not return")
		}
	}
	if outputter != nil {
		return value.NewMap("outputter", outputter, "data", answers), nil
	}
	return answers, nil
}

func activeJobs(c *clientCall, _ arguments) (any, error) {
	active := value.NewMap()
	asked, _ := c.master.gather(&c.clock, Job{Tgt: "*", Fun: "saltutil.running"})
	for id := range asked.Returns.Named() {
		for _, item := range asked.Returns.Map(id).List("return") {
			running, _ := item.(*value.Map)
			jid := running.Text("jid")
			if !active.Has(jid) {
				returned := []any{}
				for minion := range c.master.storedReturns(jid).Named() {
					returned = append(returned, minion)
				}
				active.Append(jid, merged(summary(jid, running), value.NewMap("Returned", returned)))
			}
			job := active.Map(jid)
			job.Set("Running", append(job.List("Running"), value.NewMap(id, running.Get("pid"))))
		}
	}
	return active, nil
}
