package tracker

import (
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/normalize"
)

// A syndic names the minions below it that a job is for. If there are none it says nothing, just as a dead one does.
// So a syndic that says nothing gets a roll call: a question that is surely for one of its minions.

const (
	// rollCallAfter is how long a syndic has to speak by itself. It passes events on twice a second.
	rollCallAfter = 1500 * time.Millisecond
	// syndicPatience is the least time after which a syndic counts as silent. The master's syndic_wait may be longer.
	syndicPatience = 5 * time.Second
	// A syndic of which no minion is known can be reached only by a question to the whole fleet, which is rarely sent.
	fleetRollCallPause = 5 * time.Minute
	// knownMinions is how many of a syndic's minions are remembered, in case some lose their keys.
	knownMinions = 5
	// maxSyndics bounds what forged events can add.
	maxSyndics = 10_000
)

// syndics is what the bus has shown of the master's syndics.
type syndics struct {
	heard map[string]syndic
	// calledAt is the time of the last roll call, and calledFleetAt of the last one to the whole fleet.
	calledAt, calledFleetAt time.Time
}

type syndic struct {
	// jid is the latest job for which it has named minions, and minions are some of those.
	jid     string
	minions []string
}

func (s *syndics) ids() []string { return slices.Collect(maps.Keys(s.heard)) }

// note follows a syndic's list of the minions for a job.
func (s *syndics) note(record normalize.Record) {
	if len(s.heard) > maxSyndics {
		clear(s.heard)
	}
	minions := record.Load.Minions
	s.heard[record.Syndic] = syndic{jid: record.Load.JID, minions: slices.Clone(minions[:min(len(minions), knownMinions)])}
}

// awaitSyndic makes a job wait for a sign of life from a syndic.
//
// A syndic has a key, so the master expects it to answer as a minion. It does only if its host also runs a minion.
// Like the salt command, the tracker does not count it unless there is a sign of that.
func (t *Tracker) awaitSyndic(j *job, id string) {
	j.awaitedSyndics[id] = true
	_, hasMinion := t.progress[id]
	named, _ := j.Load.Named()
	if s := j.slots[id]; s != nil && !s.Answered && !s.started && !hasMinion && !slices.Contains(named, id) {
		j.remove(id)
		j.ownSyndics[id] = true
		j.possible[id] = true
	}
}

// endKeyless ends the wait for listed ids that have no key here, once no syndic can still name them.
func (t *Tracker) endKeyless(j *job) {
	waits := slices.ContainsFunc(j.Load.Missing, func(id string) bool { return j.slots[id] != nil && pending(j.slots[id]) })
	if !waits || !j.openUntil.IsZero() || j.surveying || len(j.awaitedSyndics) > 0 {
		return
	}
	t.giveUp(j, silence(j.Load.Kind, len(j.SilentSyndics) > 0), func(s *slot) bool { return j.Load.Keyless(s.Minion) })
	t.touch(j)
}

// heardSyndic follows a syndic's list of minions for this very job, however late.
func (j *job) heardSyndic(id string) {
	delete(j.awaitedSyndics, id)
	if slices.Contains(j.SilentSyndics, id) {
		j.SilentSyndics = slices.DeleteFunc(slices.Clone(j.SilentSyndics), func(other string) bool { return other == id })
	}
}

// advanceSyndics moves a job's wait for its syndics on in time.
func (t *Tracker) advanceSyndics(j *job, now time.Time) {
	if len(j.awaitedSyndics) == 0 {
		return
	}
	// A syndic passes jobs on in order, so one that has got to a later job has nobody for this one.
	maps.DeleteFunc(j.awaitedSyndics, func(id string, _ bool) bool { return t.syndics.heard[id].jid >= j.Load.JID })
	switch {
	case len(j.awaitedSyndics) == 0:
		t.touch(j)
	case j.rollCalledAt.IsZero() && now.Sub(j.begunAt) > rollCallAfter:
		j.rollCalledAt = now
		t.callRoll(j, now)
	case !j.rollCalledAt.IsZero() && now.Sub(j.rollCalledAt) > syndicPatience-rollCallAfter && now.After(j.openUntil):
		j.SilentSyndics = slices.Sorted(maps.Keys(j.awaitedSyndics))
		j.awaitedSyndics = nil
		j.GivenUp = time.Now()
		t.touch(j)
	}
}

// callRoll asks a job's awaited syndics for a sign of life, unless that has been done since the job began.
func (t *Tracker) callRoll(j *job, now time.Time) {
	s := &t.syndics
	if s.calledAt.After(j.begunAt) {
		return
	}
	s.calledAt = now
	var minions []string
	for _, heard := range s.heard {
		minions = append(minions, heard.minions...)
	}
	unheard := func(id string) bool { return s.heard[id].minions == nil }
	wholeFleet := slices.ContainsFunc(slices.Collect(maps.Keys(j.awaitedSyndics)), unheard) &&
		now.Sub(s.calledFleetAt) > fleetRollCallPause
	if wholeFleet {
		s.calledFleetAt = now
	}
	jid := j.Load.JID
	t.tasks.Go(func() {
		var err error
		if wholeFleet {
			err = t.o.AskFleet(t.working, FindJob, jid)
		} else if len(minions) > 0 {
			err = t.o.AskMinions(t.working, minions, FindJob, jid)
		}
		if err != nil {
			t.o.Log.Warn("the syndics cannot be asked for a sign of life", "error", err)
		}
	})
}

// withoutSyndics takes the syndics that have not answered out of a stored job's minions, unless the target names them.
func withoutSyndics(record normalize.Record, syndics []string) normalize.Load {
	load := record.Load
	named, _ := load.Named()
	load.Minions = slices.DeleteFunc(slices.Clone(load.Minions), func(id string) bool {
		answers := func(ret normalize.Return) bool { return ret.Minion == id }
		return slices.Contains(syndics, id) && !slices.Contains(named, id) && !slices.ContainsFunc(record.Returns, answers)
	})
	return load
}
