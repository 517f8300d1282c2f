package tracker

import (
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
)

// job is a job in the tracker's memory. It belongs to the owner.
type job struct {
	summary.Job
	liveness
	slots map[string]*slot
	// cached says that the job cache has listed the job.
	cached bool
	// unanswered and truncated count slots.
	unanswered, truncated int
	// unwritten holds the slots that the index does not have as they are.
	unwritten map[string]*slot
	waiters   []*Waiter
	// changes wait for the next judging.
	changes []*Change
}

func emptyJob() *job { return &job{slots: map[string]*slot{}, unwritten: map[string]*slot{}} }

// slot is one minion's place in a job. Its body stays only until it is written.
type slot struct {
	index.Return
	// alive says that the minion has lately said that it is working.
	alive bool
	// started says that the minion has at some time said that it had the job.
	started bool
	// behind says that the minion had earlier jobs to finish, so that this one and our questions may wait in its queue.
	behind bool
	// signalled says that the minion has sent the job a signal, and killed that the job cannot have survived it.
	signalled, killed bool
	// unstored is a return that only the bus has shown. It counts if no other comes.
	unstored *Delivery
	// doubtful says that the job may be on the minion unseen, so that silence proves nothing.
	doubtful bool
	// idle says that the minion had no state run when it last listed its jobs.
	idle bool
	// dropped says that the minion has run the job, and that Salt has discarded its return.
	dropped bool
	// heard says that the bus has brought a return.
	heard bool
	// disputed says that it has brought a second one, or one that contradicts the stored verdict.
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
	j.Tally.Add(s.Status, n)
	if !s.Answered {
		j.unanswered += n
	}
	if s.Truncated {
		j.truncated += n
	}
	if s.Unconfirmed {
		j.Unconfirmed += n
	}
}

// learn merges a load. The minions that it adds get the given status.
func (j *job) learn(load normalize.Load, status api.ReturnStatus) {
	for _, minion := range load.Minions {
		if s := j.slots[minion]; s == nil && !j.ownSyndics[minion] || s != nil && !s.Predicted {
			j.set(minion, func(s *slot) {
				s.Predicted = true
				if !s.Answered {
					s.Status = status
				}
			})
		}
	}
	keyless := api.ReturnNoResponse
	if !j.openUntil.IsZero() {
		keyless = api.ReturnPending // A syndic may yet name it.
	}
	for _, minion := range load.Missing {
		if j.slots[minion] == nil {
			j.set(minion, func(s *slot) { s.Status = keyless })
		}
	}
	hasMinions := load.Minions != nil
	if hasMinions {
		load.Minions = []string{}
	}
	discarded := j.DiscardsValues()
	j.Load = j.Load.Merge(load)
	if j.DiscardsValues() && !discarded {
		j.discardValues()
	}
	if hasMinions {
		j.applyResourceRules()
	}
}

// answer takes a return, unless the minion's first one is as good. It reports whether it did, and whether it is the first.
//
// A minion can fire an event that looks like another's return. So when the bus repeats or contradicts itself,
// the stored return decides. A stored failure always does.
func (j *job) answer(ret normalize.Return, stored bool, bodies summary.Bodies) (taken, first bool) {
	verdict := normalize.Judge(j.Load, ret)
	old := j.slots[ret.Minion]
	first = old == nil || !old.Answered
	taken = first || old.Unconfirmed && !ret.Unconfirmed || improves(verdict, old) || stored && overrules(verdict, old)
	if !taken {
		if !stored && disputes(verdict, old) && j.Load.Kind == api.KindLocal && !j.Hidden() {
			old.disputed = true
			j.rereads = rereadTries
		}
		return false, false
	}
	j.set(ret.Minion, func(s *slot) {
		s.Answered = true
		s.Status = verdict.Status
		s.Truncated = verdict.Truncated
		s.heard = !stored
		s.disputed = false
		s.Unconfirmed = ret.Unconfirmed
		s.unstored = nil
		if j.DiscardsValues() {
			s.discardValue()
		} else {
			s.Body = bodies.Pack(&j.Job, ret)
			s.Digest = j.Digest(ret, len(s.Body))
		}
	})
	if first {
		delete(j.possible, ret.Minion)
		j.LastReturn = later(j.LastReturn, ret.At)
		j.noteDroppedReturn(ret.Minion)
	}
	return true, first
}

// overrules reports whether the verdict on a stored return replaces an earlier one.
func overrules(verdict normalize.Verdict, old *slot) bool {
	if old.disputed {
		return verdict.Status != api.ReturnUnknown
	}
	return verdict.Status == api.ReturnFailed && old.Status == api.ReturnSucceeded
}

// disputes reports whether the verdict on a further return of the bus puts an earlier one in doubt.
func disputes(verdict normalize.Verdict, old *slot) bool {
	return verdict.Status != api.ReturnUnknown && (old.heard || verdict.Status != old.Status)
}

// improves reports whether a return tells what an earlier one had lost.
func improves(verdict normalize.Verdict, old *slot) bool {
	return (old.Truncated || old.Status == api.ReturnUnknown) && !verdict.Truncated && verdict.Status != api.ReturnUnknown
}

func (s *slot) discardValue() {
	s.Body = normalize.Return{Minion: s.Minion, Lost: true}.Pack()
	s.Digest = index.Digest{}
	s.Truncated = false
}

// discardValues follows the news that only the job's verdicts are to be kept.
func (j *job) discardValues() {
	for minion, s := range j.slots {
		if s.Answered {
			j.set(minion, (*slot).discardValue)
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
func givenUp(s *slot) bool  { return s.Predicted && !s.Answered && !pending(s) }
func disputed(s *slot) bool { return s.disputed }
func every(*slot) bool      { return true }

// judge brings the status up to date.
func (j *job) judge() {
	// An id without a key on this master may belong to a syndic.
	keyed := func(minion string) bool {
		s := j.slots[minion]
		return s != nil && (s.Answered || s.Predicted)
	}
	if slices.ContainsFunc(j.Load.Missing, keyed) {
		j.Load.Missing = slices.DeleteFunc(slices.Clone(j.Load.Missing), keyed)
	}
	j.Status = normalize.JobStatus(j.Counts())
	switch {
	case j.keptOpen():
		j.Status = api.JobRunning
	case len(j.SilentSyndics) > 0 && (j.Status == api.JobSucceeded || j.Status == api.JobUnknown):
		j.Status = api.JobIncomplete
	}
}

// partial reports whether the job cache may know more.
func (j *job) partial() bool {
	lacksLoad := j.Load.Minions == nil || j.Load.Arg == nil
	lacksReturns := j.unanswered > len(j.Load.Missing) || len(j.slots) < j.Load.BatchTotal
	return !j.Own && (lacksReturns || j.truncated > 0 || j.Unconfirmed > 0 || lacksLoad && !j.cached)
}

// jobChange is a copy of what has changed in a job, which the writer can use beside the owner.
type jobChange struct {
	job             summary.Job
	cached, partial bool
	returns         []index.Return
	removed         []string
}

func (j *job) change() jobChange {
	c := jobChange{job: j.Job, cached: j.cached, partial: j.partial(), returns: make([]index.Return, 0, len(j.unwritten))}
	for minion := range j.unwritten {
		if s := j.slots[minion]; s != nil {
			c.returns = append(c.returns, s.Return)
		} else {
			c.removed = append(c.removed, minion)
		}
	}
	return c
}

// forIndex packs changes for the index.
func forIndex(changes []jobChange) ([]index.Change, error) {
	rows := make([]index.Change, len(changes))
	for i, c := range changes {
		body, err := c.job.Pack()
		if err != nil {
			return nil, err
		}
		rows[i] = index.Change{
			JID: c.job.Load.JID, Started: c.job.Started(), Shape: c.job.Shape(), Labels: c.job.Labels(), Body: body,
			Cached: c.cached, Partial: c.partial, Secret: c.job.KeepsSecrets(), Returns: c.returns, Removed: c.removed,
		}
	}
	return rows, nil
}
