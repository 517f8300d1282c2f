package tracker

import (
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// noteProbeAnswer learns from the answers to anybody's probes and kills.
func (t *Tracker) noteProbeAnswer(load normalize.Load, ret normalize.Return) {
	if len(load.Fun) != 1 {
		return
	}
	var working []any
	switch load.Fun[0] {
	case FindJob:
		working = []any{ret.Value}
	case RunningJobs:
		working, _ = ret.Value.([]any)
		t.noteQueue(ret.Minion, working)
	case normalize.FindProcess:
		t.noteProcesses(load.SoughtJID(), ret)
	case KillJob:
		t.noteKill(ret)
	}
	for _, item := range working {
		if jid := value.AsMap(item).Text("jid"); normalize.ValidJID(jid) {
			t.update(jid, func(j *job) { t.noteWorking(j, ret.Minion) })
		}
	}
}

func (t *Tracker) noteWorking(j *job, minion string) {
	for _, s := range j.slotsOn(minion) {
		if s.Answered || s.killed || s.dropped || !j.probeable() {
			continue
		}
		s.alive = true
		s.doubtful = false
		s.idle = false
		if !pending(s) {
			j.set(s.Minion, func(s *slot) { s.Status = api.ReturnPending })
			j.postponeProbe(time.Now())
			t.touch(j)
		}
	}
}

// noteQueue reads a minion's list of running jobs for the state runs that may be queued there.
func (t *Tracker) noteQueue(minion string, running []any) {
	blocked := slices.ContainsFunc(running, func(item any) bool { return normalize.BlocksQueue(value.AsMap(item)) })
	for _, j := range t.jobs {
		if j.Status != api.JobRunning || !j.Load.MayQueue() {
			continue
		}
		for _, s := range j.slotsOn(minion) {
			// A minion is idle for a moment between two runs, so it must say so twice.
			mayWait := blocked || !s.idle
			s.alive = mayWait
			s.doubtful = mayWait
			s.idle = !blocked
		}
	}
}

// noteProcesses reads a minion's search for a job's processes. That gives their ids, or nil, or the text of an error.
func (t *Tracker) noteProcesses(jid string, ret normalize.Return) {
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
func (t *Tracker) noteKill(ret normalize.Return) {
	text, _ := ret.Value.(string)
	_, rest, _ := strings.Cut(text, " sent to job ")
	jid, _, _ := strings.Cut(rest, " ")
	j := t.jobs[jid]
	if j == nil {
		return
	}
	several := j.hasSeveralProcesses(ret.Minion)
	for _, s := range j.slotsOn(ret.Minion) {
		s.killed = true
		s.doubtful = several
		j.killedSilentAt = time.Now().Add(killGrace)
	}
}
