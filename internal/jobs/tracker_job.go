package jobs

import (
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
)

// job is a job in the tracker's memory. The tracker's lock guards it.
type job struct {
	summary
	liveness
	slots map[string]*slot
	// cached says that the job cache has listed the job.
	cached bool
	// unanswered and truncated count slots.
	unanswered, truncated int
	// unwritten holds the slots that the index does not have as they are.
	unwritten map[string]*slot
	runs      []*Run
	// changes wait for the next judging.
	changes []*Change
}

func emptyJob() *job { return &job{slots: map[string]*slot{}, unwritten: map[string]*slot{}} }

// slot is one minion's place in a job. Its body stays only until it is written.
type slot struct {
	index.Return
	// alive says that the minion has lately said that it is working.
	alive bool
	// killed says that the minion has confirmed a kill.
	killed bool
	// doubtful says that the job may be on the minion unseen, so that silence proves nothing.
	doubtful bool
	// idle says that the minion had no state run when it last listed its jobs.
	idle bool
	// dropped says that the minion has run the job, and that Salt has discarded its return.
	dropped bool
	// heard says that the bus has brought a return, and disputed that it has brought another, or one against the stored verdict.
	heard    bool
	disputed bool
}

// set changes a minion's slot, adding it if need be, and keeps the counts true.
func (j *job) set(minion string, change func(*slot)) {
	s := j.slots[minion]
	if s == nil {
		s = &slot{Return: index.Return{Minion: minion}}
		j.slots[minion] = s
	} else {
		j.count(s, -1)
	}
	change(s)
	j.count(s, 1)
	j.unwritten[minion] = s
}

// remove takes a minion out of the job, and its row out of the index.
func (j *job) remove(minion string) {
	s := j.slots[minion]
	j.count(s, -1)
	delete(j.slots, minion)
	j.unwritten[minion] = s
}

func (j *job) count(s *slot, n int) {
	j.Tally.add(s.Status, n)
	if !s.Answered {
		j.unanswered += n
	}
	if s.Truncated {
		j.truncated += n
	}
}

// learn merges a load. The minions that it adds get the given status.
func (j *job) learn(load normalize.Load, status api.ReturnStatus) {
	for _, minion := range load.Minions {
		if s := j.slots[minion]; s == nil || !s.Predicted {
			j.set(minion, func(s *slot) {
				s.Predicted = true
				if !s.Answered {
					s.Status = status
				}
			})
		}
	}
	for _, minion := range load.Missing {
		if j.slots[minion] == nil {
			j.set(minion, func(s *slot) { s.Status = api.ReturnNoResponse })
		}
	}
	hasMinions := load.Minions != nil
	if hasMinions {
		load.Minions = []string{}
	}
	j.Load = j.Load.Merge(load)
	if hasMinions {
		j.applyResourceRules()
	}
}

// answer takes a return, unless the minion's first one is as good. It reports whether it did, and whether it is the first.
//
// A minion can fire an event that looks like another's return. So when the bus repeats or contradicts itself, the stored return decides.
// A stored failure always does.
func (j *job) answer(ret normalize.Return, stored bool) (taken, first bool) {
	verdict := normalize.Judge(j.Load, ret)
	old := j.slots[ret.Minion]
	first = old == nil || !old.Answered
	decisive := verdict.Status != api.ReturnUnknown
	overrules := !first && stored && decisive && (old.disputed || verdict.Status == api.ReturnFailed && old.Status == api.ReturnSucceeded)
	if !first && !improves(verdict, old) && !overrules {
		if !stored && decisive && (old.heard || verdict.Status != old.Status) && j.Load.Kind == api.KindLocal && !j.hidden() {
			old.disputed, j.rereads = true, rereadTries
		}
		return false, false
	}
	j.set(ret.Minion, func(s *slot) {
		s.Answered, s.Status, s.Truncated, s.heard, s.disputed = true, verdict.Status, verdict.Truncated, !stored, false
		if j.Own {
			s.discardValue()
		} else {
			s.Body = ret.Pack()
			s.Digest = j.digest(ret, len(s.Body))
		}
	})
	if first {
		j.LastReturn = later(j.LastReturn, ret.At)
		j.noteDroppedReturn(ret.Minion)
	}
	return true, first
}

func improves(verdict normalize.Verdict, old *slot) bool {
	return (old.Truncated || old.Status == api.ReturnUnknown) && !verdict.Truncated && verdict.Status != api.ReturnUnknown
}

func (s *slot) discardValue() {
	s.Body, s.Digest, s.Truncated = normalize.Return{Minion: s.Minion, Lost: true}.Pack(), index.Digest{}, false
}

// markOwn discards the results of one of saltgate's own calls, which may be whole files or the job cache itself.
func (j *job) markOwn() {
	j.Own = true
	for minion, s := range j.slots {
		if s.Answered {
			j.set(minion, (*slot).discardValue)
		}
	}
}

// giveUp gives a status to those of the pending minions that are chosen. A doubtful one becomes unknown.
func (j *job) giveUp(status api.ReturnStatus, chosen func(*slot) bool) {
	for minion, s := range j.slots {
		if s.Status == api.ReturnPending && chosen(s) {
			j.set(minion, func(s *slot) {
				s.Status = status
				if s.doubtful {
					s.Status = api.ReturnUnknown
				}
			})
			j.GivenUp = time.Now()
		}
	}
}

// minions lists the ids whose slot is chosen, sorted.
func (j *job) minions(chosen func(*slot) bool) []string {
	ids := []string{}
	for minion, s := range j.slots {
		if chosen(s) {
			ids = append(ids, minion)
		}
	}
	slices.Sort(ids)
	return ids
}

func pending(s *slot) bool  { return s.Status == api.ReturnPending }
func disputed(s *slot) bool { return s.disputed }
func every(*slot) bool      { return true }

// judge brings the status up to date.
func (j *job) judge() {
	// An id without a key on this master may belong to a syndic.
	keyed := func(minion string) bool { s := j.slots[minion]; return s != nil && (s.Answered || s.Predicted) }
	if slices.ContainsFunc(j.Load.Missing, keyed) {
		j.Load.Missing = slices.DeleteFunc(slices.Clone(j.Load.Missing), keyed)
	}
	j.Status = normalize.JobStatus(j.counts())
	if j.keptOpen() {
		j.Status = api.JobRunning
	}
}

// partial reports whether the job cache may know more.
func (j *job) partial() bool {
	lacksLoad := j.Load.Minions == nil || j.Load.Arg == nil
	lacksReturns := j.unanswered > len(j.Load.Missing) || len(j.slots) < j.Load.BatchTotal
	return !j.Own && (lacksReturns || j.truncated > 0 || lacksLoad && !j.cached)
}
