package tracker

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
)

const (
	// loadChunk bounds the jobs that are loaded at once, each of which may have a whole fleet's slots.
	loadChunk      = 32
	loadRetryDelay = time.Second
)

// step is a piece of the owner's work on one job.
type step struct {
	// jid is empty in a step that needs no job.
	jid string
	// run gets nil if there is no such job. A job from the index stays in memory only if run touches it.
	run func(*job)
	// fail is called instead if the job cannot be loaded. It is nil in the step of an event, which waits for the index.
	fail func(error)
	// inOrder makes the step wait for all that are parked, and not only for those of its job.
	inOrder bool
	// bytes is the memory that the step holds.
	bytes int
}

// loader keeps the steps that are parked until their job has been read from the index. Other jobs go on meanwhile.
type loader struct {
	// parked are run in order. count has their number for each jid, and bytes their size.
	parked []step
	count  map[string]int
	bytes  int
	// loaded has what the index gave for the jobs that still have parked steps.
	loaded map[string]loadedJob
	// busy says that a load is under way, and failing that the last one found the database unavailable.
	busy, failing bool
	// retry is the pause after such a load, or nil.
	retry <-chan time.Time
	// removals counts the calls of Remove that are under way. No load starts meanwhile.
	removals int
}

// loadedJob has neither a job nor an error if the index lacks the job.
type loadedJob struct {
	job *job
	err error
}

func newLoader() loader { return loader{count: map[string]int{}, loaded: map[string]loadedJob{}} }

// behind reports whether events should wait until the parked ones have gone.
func (l *loader) behind() bool { return l.bytes > writeAtBytes && !l.failing }

func (l *loader) park(s step) {
	l.parked = append(l.parked, s)
	l.count[s.jid]++
	l.bytes += s.bytes
}

// forget follows the removal of a step from parked.
func (l *loader) forget(s step) {
	l.bytes -= s.bytes
	l.count[s.jid]--
	if l.count[s.jid] == 0 {
		delete(l.count, s.jid)
		delete(l.loaded, s.jid)
	}
}

// runOrPark runs a step now if it can.
func (t *Tracker) runOrPark(s step) {
	waitsForOthers := t.loader.count[s.jid] > 0 || s.inOrder && len(t.loader.parked) > 0
	if waitsForOthers || t.needsLoading(s.jid) {
		t.loader.park(s)
	} else {
		s.run(t.jobs[s.jid])
	}
}

// update calls change on a job, now or once it is loaded, if there is one with that jid.
func (t *Tracker) update(jid string, change func(*job)) {
	t.runOrPark(step{jid: jid, run: func(j *job) {
		if j != nil {
			change(j)
		}
	}})
}

func (t *Tracker) needsLoading(jid string) bool {
	_, loaded := t.loader.loaded[jid]
	return jid != "" && t.jobs[jid] == nil && !loaded && t.index.MayHold(jid)
}

// startLoad starts to read the jobs of the oldest parked steps, unless that must wait.
func (t *Tracker) startLoad() {
	l := &t.loader
	if len(l.parked) == 0 || l.busy || l.retry != nil || l.removals > 0 {
		return
	}
	jids := map[string]bool{}
	for _, s := range l.parked {
		if len(jids) == loadChunk {
			break
		}
		if t.needsLoading(s.jid) {
			jids[s.jid] = true
		}
	}
	l.busy = true
	t.tasks.Go(func() {
		loaded, err := t.load(t.working, jids)
		t.doUnlessStopped(func() { t.finishLoad(loaded, err) })
	})
}

// load runs beside the owner. It fails only if the database is unavailable; a damaged job has an error of its own.
func (t *Tracker) load(ctx context.Context, jids map[string]bool) (map[string]loadedJob, error) {
	loaded := make(map[string]loadedJob, len(jids))
	for jid := range jids {
		var j *job
		row, err := t.index.Job(ctx, jid)
		if err == nil {
			j, err = t.loadRow(ctx, row)
		}
		switch {
		case errors.Is(err, api.Unavailable):
			return nil, err
		case errors.Is(err, sql.ErrNoRows):
			loaded[jid] = loadedJob{}
		default:
			loaded[jid] = loadedJob{j, err}
		}
	}
	return loaded, nil
}

// loadRow runs beside the owner.
func (t *Tracker) loadRow(ctx context.Context, row index.Row) (*job, error) {
	stored, err := summary.Unpack(row)
	if err != nil {
		return nil, err
	}
	roster, err := t.index.Roster(ctx, row.Seq)
	if err != nil {
		return nil, err
	}
	j := t.newJob(row.JID)
	j.Job = stored
	j.cached = row.Cached
	j.Tally = summary.Tally{}
	j.Unconfirmed = 0
	for _, r := range roster {
		s := &slot{Return: r}
		j.slots[r.Minion] = s
		j.count(s, 1)
	}
	return j, nil
}

func (t *Tracker) finishLoad(loaded map[string]loadedJob, err error) {
	l := &t.loader
	l.busy = false
	if err != nil && !l.failing {
		t.o.Log.Error("events are kept in memory until the index can be read", "error", err)
	}
	l.failing = err != nil
	if l.failing {
		l.retry = time.After(loadRetryDelay)
		l.failCallers(api.Unavailable.Errorf("the job index cannot be read: %w", err))
	}
	maps.Copy(l.loaded, loaded)
	t.runParked()
}

// failCallers ends the steps that somebody waits for, and keeps those of events.
func (l *loader) failCallers(err error) {
	var kept []step
	for _, s := range l.parked {
		if s.fail == nil {
			kept = append(kept, s)
			continue
		}
		s.fail(err)
		l.forget(s)
	}
	l.parked = kept
}

// runParked runs the parked steps up to the first whose job is not there yet.
func (t *Tracker) runParked() {
	l := &t.loader
	for len(l.parked) > 0 && !t.needsLoading(l.parked[0].jid) {
		s := l.parked[0]
		l.parked[0] = step{} // Frees what it holds.
		l.parked = l.parked[1:]
		loaded := l.loaded[s.jid]
		l.forget(s)
		switch {
		case t.jobs[s.jid] != nil:
			s.run(t.jobs[s.jid])
		case loaded.err == nil:
			s.run(loaded.job)
		case s.fail != nil:
			s.fail(loaded.err)
		default:
			t.o.Log.Error("an event was not indexed, and is looked for in the job cache", "jid", s.jid, "error", loaded.err)
			t.miss()
		}
	}
}

// inUse reports whether a job is in memory or about to be.
func (t *Tracker) inUse(jid string) bool { return t.jobs[jid] != nil || t.loader.count[jid] > 0 }
