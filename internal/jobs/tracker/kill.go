package tracker

import (
	"cmp"
	"time"

	"github.com/saltgate/saltgate/normalize"
)

// killGrace lets a killed job's last return arrive.
const killGrace = time.Second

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
