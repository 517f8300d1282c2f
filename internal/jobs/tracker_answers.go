package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// noteProbeAnswer learns from the answers to anybody's probes and kills.
func (t *tracker) noteProbeAnswer(ctx context.Context, record normalize.Record) (err error) {
	if len(record.Returns) != 1 || len(record.Load.Fun) != 1 {
		return nil
	}
	ret := record.Returns[0]
	var working []any
	switch record.Load.Fun[0] {
	case findJob:
		working = []any{ret.Value}
	case runningJobs:
		working, _ = ret.Value.([]any)
		t.noteQueue(ret.Minion, working)
	case normalize.FindProcess:
		t.noteProcesses(record.Load.SoughtJID(), ret)
	case killJob:
		t.noteKill(ret)
	}
	for _, item := range working {
		if process, _ := item.(*value.Map); normalize.ValidJID(process.Text("jid")) {
			err = errors.Join(err, t.update(ctx, process.Text("jid"), func(j *job) { t.noteWorking(j, ret.Minion) }))
		}
	}
	return err
}

func (t *tracker) noteWorking(j *job, minion string) {
	for _, s := range j.slotsOn(minion) {
		if s.Answered || s.killed || s.dropped || !j.probeable() {
			continue
		}
		s.alive, s.doubtful, s.idle = true, false, false
		if !pending(s) {
			j.set(s.Minion, func(s *slot) { s.Status = api.ReturnPending })
			j.postponeProbe(time.Now())
			t.touch(j)
		}
	}
}

// noteQueue reads a minion's list of running jobs for the state runs that may be queued there.
func (t *tracker) noteQueue(minion string, running []any) {
	blocked := slices.ContainsFunc(running, func(item any) bool { return normalize.BlocksQueue(value.AsMap(item)) })
	for _, j := range t.jobs {
		if j.Status != api.JobRunning || !j.Load.MayQueue() {
			continue
		}
		for _, s := range j.slotsOn(minion) {
			// A minion is idle for a moment between two runs, so it must say so twice.
			mayWait := blocked || !s.idle
			s.alive, s.doubtful, s.idle = mayWait, mayWait, !blocked
		}
	}
}

// noteProcesses reads a minion's search for a job's processes. That gives their ids, or nil, or the text of an error.
func (t *tracker) noteProcesses(jid string, ret normalize.Return) {
	j := t.jobs[jid]
	if j == nil {
		return
	}
	if pids, _ := ret.Value.([]any); len(pids) > 0 {
		t.noteWorking(j, ret.Minion)
		return
	}
	for _, s := range j.slotsOn(ret.Minion) {
		s.doubtful = s.doubtful || ret.Value != nil
	}
}

// noteKill reads an answer such as "Signal 9 sent to job JID at pid 1234". Of several processes, that has ended one.
func (t *tracker) noteKill(ret normalize.Return) {
	text, _ := ret.Value.(string)
	_, rest, _ := strings.Cut(text, " sent to job ")
	jid, _, _ := strings.Cut(rest, " ")
	j := t.jobs[jid]
	if j == nil {
		return
	}
	several := j.hasSeveralProcesses(ret.Minion)
	for _, s := range j.slotsOn(ret.Minion) {
		s.killed, s.doubtful = true, several
		j.killedSilentAt = time.Now().Add(killGrace)
	}
}
