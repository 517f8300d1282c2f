package jobs

import (
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	findJob     = "saltutil.find_job"
	runningJobs = "saltutil.running"
	killJob     = "saltutil.kill_job"

	// maxProbePause bounds the growing pause between two probes of a long job.
	maxProbePause = time.Minute
	// maxFailedProbes is how many probes in a row may fail to be sent before the minions count as unknown.
	maxFailedProbes = 10
	// killGrace lets a killed job's last return arrive.
	killGrace = time.Second
	// backlogGrace lets the events arrive that a full inbox has held up, as they may be the answers that a job lacks.
	backlogGrace = 2 * time.Second
	// Nothing can be asked about a runner or wheel job. It counts as unknown after masterPatience,
	// or after gapPatience if its return may have been missed.
	masterPatience = 6 * time.Hour
	gapPatience    = 10 * time.Minute
	// The master fires a return before it stores it, so the whole copy of a trimmed one is looked for several times.
	rereadTries = 3
	rereadPause = 400 * time.Millisecond
)

// liveness is what decides when a running job is over.
type liveness struct {
	timeout, gather time.Duration
	// epoch is the bus's when the job was first heard of, or 0 if it came from a store.
	epoch uint64
	// due is when the pending minions are next looked at, but notBefore the end of the timeout that the sender gave.
	due, notBefore time.Time
	// askedIn is the epoch of the probe whose answers are awaited, or 0.
	askedIn uint64
	// rounds counts the probes that found the job alive, and failures those that could not be sent.
	rounds, failures int
	// busy says that a probe is being sent, or the job cache read.
	busy bool
	// cacheReadIn is the epoch in which the job cache was read for missed returns. lossy says that it could not tell.
	cacheReadIn uint64
	lossy       bool
	// syndicsUntil keeps the job open for syndics to name their minions.
	syndicsUntil time.Time
	// wavesUntil keeps a batch open for its next wave. wavePatience is how long the batch says that may take.
	wavesUntil   time.Time
	wavePatience time.Duration
	// resources is nil until the fleet's resources have been read. resourcesTried is cleared to try again.
	resources      *Resources
	resourcesTried bool
	// rereads counts the tries that are left to find trimmed values and disputed returns, and rereadAt is the next.
	rereads  int
	rereadAt time.Time
	// killedSilentAt is when the minions that confirmed a kill count as silent.
	killedSilentAt time.Time
}

func (l *liveness) setTimeouts(timeout, gather time.Duration) {
	l.timeout, l.gather, l.due = timeout, gather, time.Now().Add(timeout)
}

// restart gives a job its sender's timeouts. Until a slow acknowledgement comes it has the master's, by which its minions may have been given up.
func (j *job) restart(timeout, gather time.Duration) {
	j.setTimeouts(timeout, gather)
	j.notBefore, j.askedIn = j.due, 0
	for minion, s := range j.slots {
		if s.Predicted && !s.Answered && !pending(s) {
			j.set(minion, func(s *slot) { s.Status = api.ReturnPending })
		}
	}
}

// begin starts the clocks of a job that has just been heard of.
func (l *liveness) begin(load normalize.Load, epoch uint64, m *config.Master) {
	l.epoch = epoch
	if load.Kind == api.KindLocal && load.Published && value.Truthy(m.Opts.Get("order_masters")) {
		seconds, _ := value.Number(m.Opts.Get("syndic_wait"))
		wait := time.Duration(seconds * float64(time.Second))
		l.syndicsUntil = time.Now().Add(wait)
		l.gather += wait
	}
}

// keptOpen reports whether the job stays open even if nobody is pending.
func (l *liveness) keptOpen() bool {
	return !l.syndicsUntil.IsZero() || !l.wavesUntil.IsZero() || l.rereads > 0
}

// postponeProbe puts off the next probe, by more each time.
func (l *liveness) postponeProbe(now time.Time) {
	l.rounds++
	l.askedIn, l.cacheReadIn = 0, 0
	l.due = now.Add(min(l.timeout*time.Duration(min(l.rounds, 100)), max(l.timeout, maxProbePause)))
}

// heardReturn ends a long pause between probes, as the minion that was working may have been the last.
func (l *liveness) heardReturn(trimmed bool) {
	if soon := time.Now().Add(l.timeout); l.askedIn == 0 && soon.Before(l.due) {
		l.due = soon
	}
	if trimmed {
		l.rereads = rereadTries
	}
}

// probeable is false for probes themselves, which would otherwise breed.
func (j *job) probeable() bool {
	ownProbe := j.Own && (j.fun() == runningJobs || j.fun() == normalize.FindProcess)
	return j.Load.Kind == api.KindLocal && j.fun() != findJob && !ownProbe
}

// needsResources reports whether the job has yet to learn which of its ids are resources.
func (j *job) needsResources() bool { return j.resources == nil && j.probeable() && !j.Own }

// step is what a running job needs next from outside the tracker.
type step int

const (
	stepNone step = iota
	stepProbe
	stepReadCache
	stepReadResources
)

// advance moves a running job on in time. As Salt does, it asks about all pending minions for as long as one is working.
func (t *tracker) advance(j *job, now time.Time, bus inbox.State) step {
	if now.Before(bus.FullAt.Add(backlogGrace)) {
		return stepNone
	}
	t.endGraces(j, now)
	switch {
	case j.busy:
		return stepNone
	case j.rereads > 0 && now.After(j.rereadAt):
		return stepReadCache
	case j.Tally.Pending == 0 || !bus.Connected:
		return stepNone
	case j.needsResources() && !j.resourcesTried:
		return stepReadResources
	case !j.wavesUntil.IsZero() || now.Before(later(j.deadline(bus), j.notBefore)):
		return stepNone
	}
	asked, gap := j.askedIn == bus.Epoch, j.epoch != bus.Epoch && !j.hidden()
	working := len(j.minions(func(s *slot) bool { return pending(s) && s.alive }))
	switch {
	case working == j.Tally.Pending || asked && working > 0:
		for _, s := range j.slots {
			s.alive = false
		}
		j.postponeProbe(now)
	case j.probeable() && !asked && j.failures < maxFailedProbes:
		return stepProbe
	case gap && j.cacheReadIn != bus.Epoch:
		return stepReadCache
	default:
		unasked := j.failures >= maxFailedProbes || j.needsResources()
		j.giveUp(silence(j.Load.Kind, gap && j.lossy || unasked), every)
		t.touch(j)
	}
	return stepNone
}

func (t *tracker) endGraces(j *job, now time.Time) {
	if !j.syndicsUntil.IsZero() && now.After(j.syndicsUntil) {
		j.syndicsUntil = time.Time{}
		t.touch(j)
	}
	if !j.wavesUntil.IsZero() && now.After(j.wavesUntil) {
		j.wavesUntil, j.askedIn = time.Time{}, 0
		t.touch(j)
	}
	if !j.killedSilentAt.IsZero() && now.After(j.killedSilentAt) {
		j.killedSilentAt = time.Time{}
		j.giveUp(api.ReturnNoResponse, func(s *slot) bool { return s.killed })
		t.touch(j)
	}
}

// deadline is when something must be done about the pending minions.
func (j *job) deadline(bus inbox.State) time.Time {
	switch {
	case j.Load.Kind != api.KindLocal && j.epoch == bus.Epoch:
		return j.due.Add(masterPatience)
	case j.Load.Kind != api.KindLocal:
		return later(j.due, bus.Since).Add(gapPatience)
	case !j.probeable():
		return j.due.Add(j.gather)
	case bus.EverLost:
		// Minions take a while to find a master that has restarted.
		return later(j.due, bus.Since.Add(j.gather))
	}
	return j.due
}
