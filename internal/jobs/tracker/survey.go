package tracker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// The master's list of a job's minions is a guess. It lacks those whose data it has not cached, and those below
// syndics, and it has the syndics themselves. A survey corrects that while the job starts.

// lateReturnGrace lets a return arrive that its minion sent just before it said that it has no such job.
const lateReturnGrace = time.Second

// survey is the part of a job's liveness that says who else may run it.
type survey struct {
	// surveying says that the survey has not ended.
	surveying bool
	// possible are the minions that have no slot and may run the job. Each gets one if it says so, and is otherwise
	// forgotten.
	possible map[string]bool
	// ownSyndics are the syndics that the master took for minions of the job.
	ownSyndics map[string]bool
	// awaitedSyndics are those that have not yet shown that they are alive.
	awaitedSyndics map[string]bool
}

func (s *survey) surveyOpen() bool {
	return s.surveying || len(s.possible) > 0 || len(s.awaitedSyndics) > 0
}

func (j *job) endSurvey() { j.survey = survey{} }

// planSurvey keeps a job open for a survey, if it needs one.
func (t *Tracker) planSurvey(j *job, load normalize.Load) {
	byIDs := slices.Contains([]string{target.Glob, target.PCRE, target.List}, load.TgtType)
	published := load.Kind == api.KindLocal && load.Published && load.Tgt != nil && load.BatchTotal == 0
	if published && !load.Housekeeping() && (!byIDs || t.o.Config.Current().HasSyndics()) {
		j.surveying = true
		t.unsurveyed = append(t.unsurveyed, j)
	}
}

// startSurveys runs after the step that began the jobs, by when they have their loads.
func (t *Tracker) startSurveys() {
	for _, j := range t.unsurveyed {
		load, heard := j.Load, t.syndics.ids()
		load.Minions = j.minions(func(s *slot) bool { return s.Predicted })
		t.tasks.Go(func() {
			unexpected, syndics, err := t.readSurvey(t.working, load, heard)
			t.doUnlessStopped(func() { t.finishSurvey(j, unexpected, syndics, err) })
		})
	}
	t.unsurveyed = nil
}

// readSurvey runs beside the owner.
func (t *Tracker) readSurvey(
	ctx context.Context, load normalize.Load, heard []string,
) (unexpected, syndics []string, err error) {
	unexpected, err = t.o.Unexpected(ctx, load)
	_, onlyNamed := load.Named()
	if err != nil || onlyNamed && len(load.Missing) == 0 && len(load.Minions) > 0 {
		return unexpected, nil, err // The target names only minions of this master.
	}
	syndics, err = t.o.Syndics(ctx, heard)
	return unexpected, syndics, err
}

func (t *Tracker) finishSurvey(j *job, unexpected, syndics []string, err error) {
	if !j.surveying || !t.isCurrent(j) {
		return
	}
	j.survey = survey{possible: map[string]bool{}, ownSyndics: map[string]bool{}, awaitedSyndics: map[string]bool{}}
	if err != nil {
		t.o.Log.Warn("a job stays open for its timeout, as the inventory cannot tell who else may run it",
			"jid", j.Load.JID, "error", err)
		j.openUntil = later(j.openUntil, j.due)
	}
	for _, minion := range unexpected {
		if j.slots[minion] == nil {
			j.possible[minion] = true
		}
	}
	for _, id := range syndics {
		t.awaitSyndic(j, id)
	}
	t.touch(j)
}

// ruleOut follows a minion's word that it is not running the job.
func (t *Tracker) ruleOut(j *job, minion string) {
	if j == nil || !j.possible[minion] || j.firstAskedAt.IsZero() {
		return
	}
	delete(j.possible, minion)
	j.openUntil = later(j.openUntil, time.Now().Add(lateReturnGrace))
}

// askedAbout gives the ids that a probe of the job is for.
func (j *job) askedAbout() []string {
	return slices.AppendSeq(j.minions(pending), maps.Keys(j.possible))
}

// readOrigin follows a return, by when the master has stored the load. Only that tells which of Salt's clients sent it.
func (t *Tracker) readOrigin(j *job) {
	if j.originRead || j.Sent || j.Hidden() || j.Load.Kind != api.KindLocal || j.Load.Source() != "" {
		return
	}
	j.originRead = true
	jid := j.Load.JID
	t.tasks.Go(func() {
		origin := jobcache.StoredLoad(t.o.Config.Current(), jid).Origin
		if origin == "" {
			return
		}
		t.doUnlessStopped(func() {
			t.update(jid, func(j *job) {
				j.Load.Origin = origin
				t.touch(j)
			})
		})
	})
}
