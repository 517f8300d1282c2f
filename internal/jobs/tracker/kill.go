package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// killGrace lets a killed job's last return arrive.
	killGrace = time.Second
	// maxEarlySignals bounds the jobs whose signals are kept until the job cache gives them.
	maxEarlySignals = 10_000
)

// noteSignals learns from the answers to anybody's kills.
func (t *Tracker) noteSignals(load normalize.Load, ret normalize.Return) {
	for _, signal := range normalize.Signals(load, ret.Value) {
		by := load.User
		if killer := t.jobs[load.JID]; killer != nil {
			by = cmp.Or(killer.Load.User, by) // The master's word goes before the minion's.
		}
		t.update(signal.JID, func(j *job) { t.noteSignal(j, ret.Minion, signal, by) })
	}
}

// noteSignal takes a signal for the cause if the job then ends without a return. Of several processes, it reached one.
func (t *Tracker) noteSignal(j *job, minion string, signal normalize.Signal, by string) {
	t.noteWorking(j, minion)
	several := j.hasSeveralProcesses(minion)
	for _, s := range j.slotsOn(minion) {
		s.alive = false
		s.signalled = !several
		s.killed = s.killed || signal.Fatal
	}
	if j.signalledAt.IsZero() {
		j.signalledAt = time.Now()
		j.signalledBy = by
	}
	if signal.Fatal {
		j.killedSilentAt = time.Now().Add(killGrace)
	}
}

// storedSignal is a signal that the job cache tells of.
type storedSignal struct {
	normalize.Signal
	minion, by string
	at         time.Time
}

// restoreSignals learns from a stored kill. A backfill comes newest first, so it meets a kill before the killed job.
func (t *Tracker) restoreSignals(record normalize.Record) {
	sentAt, _ := normalize.JIDTime(record.Load.JID)
	for _, ret := range record.Returns {
		for _, signal := range normalize.Signals(record.Load, ret.Value) {
			stored := storedSignal{signal, ret.Minion, record.Load.User, cmp.Or(ret.At, sentAt)}
			t.runOrPark(step{jid: signal.JID, run: func(j *job) {
				if j != nil {
					t.applyStoredSignal(j, stored)
					return
				}
				if len(t.earlySignals) >= maxEarlySignals {
					clear(t.earlySignals) // Most are of jobs that the cache has expired.
				}
				t.earlySignals[signal.JID] = append(t.earlySignals[signal.JID], stored)
			}})
		}
	}
}

// applyEarlySignals is for a job that has just been restored.
func (t *Tracker) applyEarlySignals(j *job) {
	for _, stored := range t.earlySignals[j.Load.JID] {
		t.applyStoredSignal(j, stored)
	}
	delete(t.earlySignals, j.Load.JID)
}

// applyStoredSignal also corrects the verdict on a minion that has been given up for silent.
func (t *Tracker) applyStoredSignal(j *job, stored storedSignal) {
	if j.signalledAt.IsZero() {
		j.signalledAt = stored.at
		j.signalledBy = stored.by
	}
	if j.Status == api.JobRunning {
		t.noteSignal(j, stored.minion, stored.Signal, stored.by)
	}
	signalled := j.slotsOn(stored.minion)
	silent := j.minions(func(s *slot) bool { return s.Status == api.ReturnNoResponse && slices.Contains(signalled, s) })
	if len(silent) == 0 {
		return
	}
	verdict := api.ReturnUnknown
	if !j.hasSeveralProcesses(stored.minion) {
		verdict = api.ReturnKilled
		j.KilledAt = j.signalledAt
		j.KilledBy = j.signalledBy
	}
	for _, id := range silent {
		j.set(id, func(s *slot) { s.Status = verdict })
	}
	t.touch(j)
}
