package netapi

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxSummaryJobs is how many jobs an EventSummary remembers. Each update repeats them all.
const maxSummaryJobs = 100

// EventSummary sums events up as tables of jobs and minions, for a websocket with format_events.
type EventSummary struct {
	jobs, minions *value.Map
	// askGrains starts grains.items on minions, as the socket's caller.
	askGrains func(ctx context.Context, minions []any)
}

// NewEventSummary makes an empty summary.
func (c *Client) NewEventSummary(caller *auth.Caller) *EventSummary {
	askGrains := func(ctx context.Context, minions []any) {
		low := value.NewMap("client", "local_async", "tgt", minions, "tgt_type", "list", "fun", "grains.items")
		if _, err := c.Run(ctx, Sender{Session: caller}, low); err != nil {
			c.o.Log.Debug("cannot ask new minions for their grains", "user", caller, "error", err)
		}
	}
	return &EventSummary{jobs: value.NewMap(), minions: value.NewMap(), askGrains: askGrains}
}

// Apply takes in an event, and gives each table that it changed. They are good until the next call.
func (s *EventSummary) Apply(ctx context.Context, e *events.Event) []*value.Map {
	jid := normalize.EventJID(e.Tag)
	data := ZonelessStamp(e.Data)
	isGrains := data.Get("fun") == "grains.items"
	switch {
	case e.Tag == "salt/job/"+jid+"/new":
		s.addJob(jid, data)
		if isGrains {
			s.minions = value.NewMap()
		}
		return []*value.Map{s.jobTable()}
	case strings.HasPrefix(e.Tag, "salt/job/"+jid+"/ret/"):
		s.addReturn(jid, data)
		if !isGrains {
			return []*value.Map{s.jobTable()}
		}
		s.minions.Set(data.Text("id"), value.NewMap("grains", data.Get("return")))
		return []*value.Map{s.jobTable(), s.minionTable()}
	case e.Tag == "salt/key":
		id := data.Text("id")
		if data.Text("act") == "delete" {
			s.minions.Delete(id)
		} else if data.Text("act") == "accept" && !s.minions.Has(id) {
			s.minions.Append(id, value.NewMap())
		}
		return []*value.Map{s.minionTable()}
	case e.Tag == "salt/presence/present":
		if s.setPresent(ctx, value.Strings(data.Get("present"))) {
			return []*value.Map{s.minionTable()}
		}
	}
	return nil
}

func (s *EventSummary) job(jid string) *value.Map {
	if !s.jobs.Has(jid) {
		if s.jobs.Len() == maxSummaryJobs {
			s.jobs.Delete(s.jobs.Entries()[0].Key)
		}
		s.jobs.Append(jid, value.NewMap("minions", value.NewMap()))
	}
	return s.jobs.Map(jid)
}

func (s *EventSummary) addJob(jid string, data *value.Map) {
	job := s.job(jid)
	for _, minion := range value.Strings(data.Get("minions")) {
		job.Map("minions").Set(minion, value.NewMap("success", false))
	}
	fields := data.Only("jid", "fun", "tgt", "tgt_type")
	status := value.NewMap("start_time", data.Get("_stamp"), "state", "running")
	s.jobs.Set(jid, merge(job, fields, status))
}

// addReturn calls a job complete when all its minions have succeeded, as salt-api does.
func (s *EventSummary) addReturn(jid string, data *value.Map) {
	job := s.job(jid)
	minions := job.Map("minions")
	minions.Set(data.Text("id"), data.Only("success", "return", "retcode"))
	for minion := range minions.Named() {
		if !value.Truthy(minions.Map(minion).Get("success")) {
			return
		}
	}
	job.Set("state", "complete")
}

// setPresent brings the minions into line with those that are present, and reports whether any came or went.
func (s *EventSummary) setPresent(ctx context.Context, present []string) bool {
	arrived := slices.DeleteFunc(slices.Clone(present), func(id string) bool { return s.minions.Has(id) })
	before := s.minions.Len()
	s.minions = s.minions.Only(present...)
	if len(arrived) > 0 {
		s.askGrains(ctx, value.FromStrings(present)) // All of them, as that job empties the table.
	}
	return len(arrived) > 0 || s.minions.Len() < before
}

func (s *EventSummary) jobTable() *value.Map { return value.NewMap("jobs", s.jobs) }

func (s *EventSummary) minionTable() *value.Map {
	rows := []any{}
	for id := range s.minions.Named() {
		rows = append(rows, merge(s.minions.Map(id), value.NewMap("id", id)))
	}
	return value.NewMap("minions", rows)
}
