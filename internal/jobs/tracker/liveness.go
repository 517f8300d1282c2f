package tracker

import (
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// maxProbePause bounds the growing pause between two probes of a long job.
	maxProbePause = time.Minute
	// maxFailedProbes is how many probes in a row may fail to be sent before the minions count as unknown.
	maxFailedProbes = 10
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
	survey
	timeout, gather time.Duration
	// begunAt is when the job was first heard of, or else the time in its jid.
	begunAt time.Time
	// resumed says that the job was running when an earlier tracker stopped.
	resumed bool
	// epoch is the bus's when the job was first heard of, or 0 if it came from a store.
	epoch uint64
	// due is when the pending minions are next looked at. notBefore is the end of the timeout that the sender gave.
	due, notBefore time.Time
	// askedIn is the epoch of the probe whose answers are awaited, or 0.
	askedIn uint64
	// firstAskedAt and askedAt are when the first and the latest probe were about to be sent.
	firstAskedAt, askedAt time.Time
	// rollCalledAt is when the syndics were asked for a sign of life, or zero.
	rollCalledAt time.Time
	// rounds counts the probes that found the job alive, and failures those that could not be sent.
	rounds, failures int
	// busy says that a task is under way for the job: a probe, or a read of the job cache or of the resources.
	busy bool
	// cacheReadIn is the epoch in which the job cache was read for missed returns. lossy says that it could not tell.
	cacheReadIn uint64
	lossy       bool
	// openUntil keeps the job open for minions that it does not know of, such as those that syndics have yet to name.
	openUntil time.Time
	// wavesUntil keeps a batch open for its next wave. wavePatience is how long the batch says that may take.
	wavesUntil   time.Time
	wavePatience time.Duration
	// resources is nil until the fleet's resources have been read. resourcesTried is cleared to try again.
	resources      *Resources
	resourcesTried bool
	// rereads counts the tries that are left to find trimmed values and disputed returns, and rereadAt is the next.
	rereads  int
	rereadAt time.Time
	// signalledAt and signalledBy tell of the first signal that a minion sent the job.
	signalledAt time.Time
	signalledBy string
	// killedSilentAt is when the minions that confirmed a kill are no longer waited for.
	killedSilentAt time.Time
	// unstoredBytes counts the unstored returns that the job has set aside.
	unstoredBytes int
	// originRead says that the stored load has been looked at.
	originRead bool
}

func (l *liveness) setTimeouts(timeout, gather time.Duration) {
	l.timeout = timeout
	l.gather = gather
	l.due = time.Now().Add(timeout)
}

// restart gives a job its sender's timeouts. Until a slow acknowledgement comes it has the master's,
// by which its minions may have been given up.
func (j *job) restart(timeout, gather time.Duration) {
	j.setTimeouts(timeout, gather)
	j.notBefore = j.due
	j.askedIn = 0
	for minion, s := range j.slots {
		if givenUp(s) && s.Status != api.ReturnKilled {
			j.set(minion, func(s *slot) { s.Status = api.ReturnPending })
		}
	}
}

// waitForSyndics keeps a new job open for as long as Salt's own client would, if the master has syndics.
func (l *liveness) waitForSyndics(load normalize.Load, m *config.Master) {
	if load.Kind == api.KindLocal && load.Published && m.HasSyndics() {
		seconds, _ := value.Number(m.Opts.Get("syndic_wait"))
		wait := time.Duration(seconds * float64(time.Second))
		l.openUntil = time.Now().Add(wait)
		l.gather += wait
	}
}

// keptOpen reports whether the job stays open even if nobody is pending.
func (l *liveness) keptOpen() bool {
	return !l.openUntil.IsZero() || !l.wavesUntil.IsZero() || l.rereads > 0 || l.surveyOpen()
}

// postponeProbe puts off the next probe, by more each time.
func (l *liveness) postponeProbe(now time.Time) {
	l.rounds++
	l.askedIn = 0
	l.cacheReadIn = 0
	pause := l.timeout * time.Duration(min(l.rounds, 100))
	l.due = now.Add(min(pause, max(l.timeout, maxProbePause)))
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

// probeable is false for probes themselves, as each would otherwise cause another.
func (j *job) probeable() bool {
	ownProbe := j.Own && (j.Fun() == RunningJobs || j.Fun() == normalize.FindProcess)
	return j.Load.Kind == api.KindLocal && j.Fun() != FindJob && !ownProbe
}

// needsResources reports whether the job has yet to learn which of its ids are resources.
func (j *job) needsResources() bool { return j.resources == nil && j.probeable() && !j.Own }
