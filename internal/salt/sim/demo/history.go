package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/internal/salt/sim"
)

// variedJobs is about how many routine jobs are chores of any kind. Past that they are quick ones.
const variedJobs = 1000

// history plays the week: the story, with routine jobs between its episodes.
type history struct {
	dir    string
	fleet  []sim.Minion
	master *sim.Master
	start  time.Time
	random *rand.Rand
}

func newHistory(dir string, fleet []sim.Minion) *history {
	// The week ends some minutes ago, so that its last job has ended.
	return &history{
		dir: dir, fleet: fleet, start: time.Now().Add(-span - 5*time.Minute), random: rand.New(rand.NewPCG(1, 2)),
	}
}

// at gives the time at a fraction of the week.
func (h *history) at(fraction float64) time.Time {
	return h.start.Add(time.Duration(fraction * float64(span)))
}

// rewind makes the files what they were when the week began.
func (h *history) rewind() error {
	var errs []error
	for _, e := range story {
		if e.edit != nil {
			errs = append(errs, h.replace(e.edit.path, e.edit.after, e.edit.before, h.start))
		}
	}
	return errors.Join(append(errs, fs.WalkDir(tree, "srv", func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(filepath.Join(h.dir, path), h.start, h.start))
	}))...)
}

func (h *history) replace(path, old, replacement string, at time.Time) error {
	path = filepath.Join(h.dir, "srv", path)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !strings.Contains(string(text), old) {
		return fmt.Errorf("%s does not hold %q", path, old)
	}
	edited := strings.Replace(string(text), old, replacement, 1)
	return errors.Join(os.WriteFile(path, []byte(edited), 0o600), os.Chtimes(path, at, at))
}

// play leaves exactly that many jobs. Where they are too few for the story, it leaves out the story's later jobs.
func (h *history) play(ctx context.Context, jobs int) error {
	week := slices.Clone(story)
	for i := range week {
		if size := week[i].size(); size <= jobs {
			jobs -= size
		} else {
			week[i].job = sim.Job{}
		}
	}
	for i := range jobs {
		// Each has a time of its own, which is its id.
		e := episode{when: 0.01 + 0.99*(float64(i)+0.9*h.random.Float64())/float64(jobs)}
		e.quick = h.random.IntN(jobs) >= variedJobs
		if e.quick {
			e.job = quickChores[h.random.IntN(len(quickChores))]
			e.job.Tgt = h.fleet[h.random.IntN(len(h.fleet))].ID
		} else {
			e.job = h.routine()
		}
		week = append(week, e)
	}
	slices.SortStableFunc(week, func(a, b episode) int { return cmp.Compare(a.when, b.when) })
	var quick errgroup.Group
	quick.SetLimit(runtime.GOMAXPROCS(0))
	for _, e := range week {
		if e.quick && ctx.Err() == nil {
			quick.Go(func() error { return h.happen(e) })
		} else if err := errors.Join(quick.Wait(), ctx.Err(), h.happen(e)); err != nil {
			return err
		}
	}
	return quick.Wait()
}

func (h *history) happen(e episode) (err error) {
	e.job.At = h.at(e.when)
	switch {
	case e.edit != nil:
		err = h.replace(e.edit.path, e.edit.before, e.edit.after, e.job.At)
	case e.unplug != "":
		err = h.master.StopMinion(e.unplug)
	case e.job.Fun == "":
	case e.onMinion != "":
		_, err = h.master.SaltCall(e.onMinion, e.job)
	case e.job.Tgt == nil:
		h.master.SaltRun(e.job)
	default:
		_, err = h.master.Salt(e.job)
	}
	return err
}

// routine gives an everyday job on a few minions, however large the fleet.
func (h *history) routine() sim.Job {
	job := chores[h.random.IntN(len(chores))]
	first := h.random.IntN(len(h.fleet))
	var ids []any
	for _, minion := range h.fleet[first:min(first+1+h.random.IntN(8), len(h.fleet))] {
		ids = append(ids, minion.ID)
	}
	switch {
	case job.User == "webops":
		job.Tgt = fmt.Sprintf("web%d", 1+h.random.IntN(3))
	case len(ids) < 3:
		job.Tgt = ids[0]
	default:
		job.Tgt, job.TgtType = ids, "list"
	}
	return job
}
