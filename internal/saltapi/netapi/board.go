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

// boardJobs is how many jobs a Board remembers. Each update repeats them all.
const boardJobs = 100

// Board sums events up as tables of jobs and minions, for a websocket with format_events.
type Board struct {
	jobs, minions *value.Map
	// askGrains starts grains.items on minions, as the socket's caller.
	askGrains func(ctx context.Context, minions []any)
}

// NewBoard makes an empty board.
func (c *Client) NewBoard(caller *auth.Caller) *Board {
	return &Board{value.NewMap(), value.NewMap(), func(ctx context.Context, minions []any) {
		low := value.NewMap("client", "local_async", "tgt", minions, "tgt_type", "list", "fun", "grains.items")
		if _, err := c.Run(ctx, Sender{Session: caller}, low); err != nil {
			c.o.Log.Debug("cannot ask new minions for their grains", "user", caller, "error", err)
		}
	}}
}

// Apply takes in an event, and gives each table that it changed. They are good until the next call.
func (b *Board) Apply(ctx context.Context, e *events.Event) []*value.Map {
	jid, data := normalize.EventJID(e.Tag), ZonelessStamp(e.Data)
	isGrains := data.Get("fun") == "grains.items"
	switch {
	case e.Tag == "salt/job/"+jid+"/new":
		b.addJob(jid, data)
		if isGrains {
			b.minions = value.NewMap()
		}
		return []*value.Map{b.jobTable()}
	case strings.HasPrefix(e.Tag, "salt/job/"+jid+"/ret/"):
		b.addReturn(jid, data)
		if !isGrains {
			return []*value.Map{b.jobTable()}
		}
		b.minions.Set(data.Text("id"), value.NewMap("grains", data.Get("return")))
		return []*value.Map{b.jobTable(), b.minionTable()}
	case e.Tag == "salt/key":
		if id := data.Text("id"); data.Text("act") == "delete" {
			b.minions.Delete(id)
		} else if data.Text("act") == "accept" && !b.minions.Has(id) {
			b.minions.Append(id, value.NewMap())
		}
		return []*value.Map{b.minionTable()}
	case e.Tag == "salt/presence/present" && b.follow(ctx, value.Strings(data.Get("present"))):
		return []*value.Map{b.minionTable()}
	}
	return nil
}

func (b *Board) job(jid string) *value.Map {
	if !b.jobs.Has(jid) {
		if b.jobs.Len() == boardJobs {
			b.jobs.Delete(b.jobs.Entries()[0].Key)
		}
		b.jobs.Append(jid, value.NewMap("minions", value.NewMap()))
	}
	return b.jobs.Map(jid)
}

func (b *Board) addJob(jid string, data *value.Map) {
	job := b.job(jid)
	for _, minion := range value.Strings(data.Get("minions")) {
		job.Map("minions").Set(minion, value.NewMap("success", false))
	}
	b.jobs.Set(jid, merge(job, data.Only("jid", "fun", "tgt", "tgt_type"), value.NewMap("start_time", data.Get("_stamp"), "state", "running")))
}

// addReturn calls a job complete when all its minions have succeeded, as salt-api does.
func (b *Board) addReturn(jid string, data *value.Map) {
	job := b.job(jid)
	minions := job.Map("minions")
	minions.Set(data.Text("id"), data.Only("success", "return", "retcode"))
	for minion := range minions.Named() {
		if !value.Truthy(minions.Map(minion).Get("success")) {
			return
		}
	}
	job.Set("state", "complete")
}

// follow brings the minions into line with those that are present, and reports whether any came or went.
func (b *Board) follow(ctx context.Context, present []string) bool {
	arrived := slices.DeleteFunc(slices.Clone(present), func(id string) bool { return b.minions.Has(id) })
	before := b.minions.Len()
	b.minions = b.minions.Only(present...)
	if len(arrived) > 0 {
		b.askGrains(ctx, value.FromStrings(present)) // All of them, as that job empties the table.
	}
	return len(arrived) > 0 || b.minions.Len() < before
}

func (b *Board) jobTable() *value.Map { return value.NewMap("jobs", b.jobs) }

func (b *Board) minionTable() *value.Map {
	rows := []any{}
	for id := range b.minions.Named() {
		rows = append(rows, merge(b.minions.Map(id), value.NewMap("id", id)))
	}
	return value.NewMap("minions", rows)
}
