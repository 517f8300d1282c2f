package tracker

import (
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// noteProbeAnswer learns from the answers to anybody's probes.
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
	}
	for _, item := range working {
		if jid := value.AsMap(item).Text("jid"); normalize.ValidJID(jid) {
			t.update(jid, func(j *job) { t.noteWorking(j, ret.Minion) })
		}
	}
	// A minion that is working on a job now has a slot in it, so this rules it out of the others only.
	switch load.Fun[0] {
	case FindJob:
		t.ruleOut(t.jobs[load.ProbedJID()], ret.Minion)
	case RunningJobs:
		for _, j := range t.jobs {
			if !j.Load.MayQueue() || !slices.ContainsFunc(working, blocksQueue) {
				t.ruleOut(j, ret.Minion)
			}
		}
	}
}

func blocksQueue(process any) bool { return normalize.BlocksQueue(value.AsMap(process)) }

// noteStart follows a minion's event that it has begun a job. During a round of probes, that counts as an answer.
func (t *Tracker) noteStart(jid, minion string) {
	t.update(jid, func(j *job) {
		t.noteWorking(j, minion)
		for _, s := range j.slotsOn(minion) {
			s.alive = j.askedIn != 0
		}
	})
}

func (t *Tracker) noteWorking(j *job, minion string) {
	if j.possible[minion] {
		delete(j.possible, minion)
		j.set(minion, func(s *slot) { s.Status = api.ReturnPending })
		t.touch(j)
	}
	for _, s := range j.slotsOn(minion) {
		if s.Answered || s.killed || s.dropped || !j.probeable() {
			continue
		}
		s.alive = true
		s.started = true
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
	blocked := slices.ContainsFunc(running, blocksQueue)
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
