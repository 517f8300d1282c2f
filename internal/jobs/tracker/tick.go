package tracker

import (
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
)

// need is what a running job needs next from outside the tracker.
type need int

const (
	needNothing need = iota
	needProbe
	needCache
	needResources
)

// tick moves the running jobs on to a time by which every event has been applied. No other clock ends a job,
// so neither a backlog nor a pause of saltgate can pass for a minion's silence.
func (t *Tracker) tick(now time.Time) {
	bus := t.inbox.State()
	t.forgetOldUnstored(now)
	var probes []probe
	var resourceReads []*job
	cacheReads := map[string]*job{}
	for jid, j := range t.jobs {
		if j.Status != api.JobRunning || t.loader.count[jid] > 0 { // A parked event may be the answer.
			continue
		}
		switch t.advance(j, now, bus) {
		case needProbe:
			if !t.probing {
				j.busy = true
				probes = append(probes, j.newProbe())
			}
		case needCache:
			j.busy = true
			cacheReads[jid] = j
		case needResources:
			j.busy = true
			resourceReads = append(resourceReads, j)
		}
	}
	if len(probes) > 0 {
		t.probing = true
		t.noteQueues(probes)
		t.tasks.Go(func() { t.probeRound(t.working, probes, bus.Epoch) })
	}
	if len(cacheReads) > 0 {
		t.tasks.Go(func() { t.readCache(t.working, cacheReads, bus.Epoch) })
	}
	if len(resourceReads) > 0 {
		t.tasks.Go(func() { t.readResources(t.working, resourceReads) })
	}
}

// advance moves one running job on in time.
func (t *Tracker) advance(j *job, now time.Time, bus inbox.State) need {
	t.endGraces(j, now)
	if bus.Connected {
		t.advanceSyndics(j, now)
		t.endKeyless(j)
	}
	switch {
	case j.busy:
		return needNothing
	case j.rereads > 0 && now.After(j.rereadAt):
		return needCache
	case j.Tally.Pending+len(j.possible) == 0 || !bus.Connected:
		return needNothing
	case j.needsResources() && !j.resourcesTried:
		return needResources
	case !j.wavesUntil.IsZero() || now.Before(j.deadline(bus)) || now.Before(j.notBefore):
		return needNothing
	}
	return t.advanceOverdue(j, now, bus)
}

// advanceOverdue decides on the pending minions of a job whose time is up.
// As Salt does, it asks about all of them for as long as one is working.
func (t *Tracker) advanceOverdue(j *job, now time.Time, bus inbox.State) need {
	asked := j.askedIn == bus.Epoch
	if asked {
		t.noteBacklogs(j)
	}
	// A master of a cluster can store a return whose event never reaches this one.
	missedEvents := (j.epoch != bus.Epoch || t.o.Config.Current().InCluster()) && !j.Hidden()
	working := len(j.minions(func(s *slot) bool { return pending(s) && s.alive }))
	switch {
	case working > 0 && (asked || working == j.Tally.Pending+len(j.possible)):
		for _, s := range j.slots {
			s.alive = false
		}
		j.postponeProbe(now)
	case j.probeable() && !asked && j.failures < maxFailedProbes:
		return needProbe
	case missedEvents && j.cacheReadIn != bus.Epoch:
		return needCache
	default:
		neverAsked := j.failures >= maxFailedProbes || j.needsResources()
		// While the master is away, both jobs and returns are lost.
		interrupted := j.resumed || bus.LostSince(j.begunAt) || t.o.PeerMissedSince(j.askedAt)
		j.possible = nil
		t.giveUp(j, silence(j.Load.Kind, missedEvents && j.lossy || neverAsked || interrupted), every)
		t.touch(j)
	}
	return needNothing
}

// giveUp ends the wait for those of the pending minions that are chosen. One gets the given status only if nothing
// says that it has run the job, or may yet.
func (t *Tracker) giveUp(j *job, status api.ReturnStatus, chosen func(*slot) bool) {
	for minion, s := range j.slots {
		if !pending(s) || !chosen(s) {
			continue
		}
		verdict := status
		switch {
		case s.unstored != nil:
			t.takeUnstored(j, s)
			continue
		case s.signalled:
			verdict = api.ReturnKilled
			j.KilledAt = j.signalledAt
			j.KilledBy = j.signalledBy
		case s.started || s.doubtful || s.behind && !t.caughtUp(j, minion):
			verdict = api.ReturnUnknown
		}
		j.set(minion, func(s *slot) { s.Status = verdict })
		j.GivenUp = time.Now()
	}
}

func (t *Tracker) endGraces(j *job, now time.Time) {
	if !j.openUntil.IsZero() && now.After(j.openUntil) {
		j.openUntil = time.Time{}
		t.touch(j)
	}
	if !j.wavesUntil.IsZero() && now.After(j.wavesUntil) {
		j.wavesUntil = time.Time{}
		j.askedIn = 0
		t.touch(j)
	}
	if !j.killedSilentAt.IsZero() && now.After(j.killedSilentAt) {
		j.killedSilentAt = time.Time{}
		t.giveUp(j, api.ReturnUnknown, func(s *slot) bool { return s.killed })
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

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
