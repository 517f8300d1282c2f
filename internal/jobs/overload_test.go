package jobs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/normalize"
)

type missCounter struct{ atomic.Int32 }

func (*missCounter) JobChanged(*Change) {}
func (c *missCounter) JobsMissed()      { c.Add(1) }

func TestObserversHearOfEventsPastAFullInbox(t *testing.T) {
	r, missed := newRig(t, ""), &missCounter{}
	jid, megabyte := r.newJID(), strings.Repeat("x", 1<<20)
	flood := func(events int) {
		r.tracker.mu.Lock()
		for range events {
			r.answer(jid, "web1", megabyte)
		}
		r.tracker.mu.Unlock()
		check(t, r.catchUp(t.Context()))
	}
	r.tracker.mu.Lock()
	r.Observe(missed)
	r.tracker.mu.Unlock()
	flood(2)
	if missed.Load() != 0 {
		t.Error("a miss was reported with room in the inbox")
	}
	flood(inbox.MaxBytes>>20 + 1)
	if missed.Load() != 1 {
		t.Errorf("%d misses were reported for one overflow", missed.Load())
	}
}

// A read applies the events that wait, so it must not pile up their returns in the inbox's place.
func TestReadsKeepFewReturnsInMemory(t *testing.T) {
	r := newRig(t, manual)
	r.stop()
	jid, megabyte := r.newJID(), strings.Repeat("x", 1<<20)
	for n := range 3 * writeAtBytes >> 20 {
		r.answer(jid, fmt.Sprint("web", n), megabyte)
		r.tracker.live(t.Context(), jid)
		if r.tracker.dirtyBytes > writeAtBytes {
			t.Fatalf("%d bytes wait for the index after %d returns", r.tracker.dirtyBytes, n+1)
		}
	}
}

func TestACallKeepsNoReturnsOfOtherKindsWhileItIsSent(t *testing.T) {
	for kind, want := range map[api.JobKind]int{api.KindLocal: 1, api.KindRunner: 0, api.KindWheel: 0} {
		r := newRig(t, manual)
		run := r.newRun(true)
		run.kind = kind
		err := r.tracking.launch(t.Context(), launch{run: run, dispatch: func() (acceptance, error) {
			r.answer(r.newJID(), "web1", "of another job")
			r.tracker.applyEvents(t.Context())
			return acceptance{}, api.OutcomeUnknown
		}})
		if !errors.Is(err, api.OutcomeUnknown) || len(run.queue) != want {
			t.Errorf("a %s call kept %d returns, and gave %v", kind, len(run.queue), err)
		}
	}
}

type changeCounter struct{ atomic.Int32 }

func (c *changeCounter) JobChanged(*Change) { c.Add(1) }
func (*changeCounter) JobsMissed()          {}

func TestAJobThatIsBackfilledInPartsIsNoNews(t *testing.T) {
	r, changes := newRig(t, manual), &changeCounter{}
	r.stop()
	r.Observe(changes)
	jid := normalize.JIDAt(time.Now().Add(-time.Hour))
	r.store(jid, nil, "web1")
	last := r.cached[jid]
	first := normalize.Record{Load: last.Load, Returns: []normalize.Return{{Minion: "cache1", Retcode: int64(0)}}}
	first.Load.Minions = nil
	_, err := r.tracker.restore(t.Context(), first, true, true)
	check(t, errors.Join(err, r.catchUp(t.Context())))
	unasked, err := r.tracker.restore(t.Context(), last, false, true)
	check(t, err)
	if changes.Load() != 0 || !slices.Equal(unasked, []string{"db1"}) {
		t.Errorf("%d changes were told, and %q are left to ask", changes.Load(), unasked)
	}
	r.want(jid, "incomplete cache1:succeeded db1:no_response web1:succeeded")
}

func TestNobodyIsSilentWhoseAnswerMayStillWait(t *testing.T) {
	const silent, waiting = "incomplete web1:no_response", "running web1:pending"
	for name, c := range map[string]struct {
		megabytes int
		// meanwhile happens while the watch applies another job's returns.
		meanwhile func(*tracker, *job)
		want      string
	}{
		"nothing waits":         {1, func(*tracker, *job) {}, silent},
		"the time ran out":      {1, func(_ *tracker, j *job) { j.due = time.Now() }, waiting},
		"events were missed":    {1, func(t *tracker, _ *job) { t.inbox.Miss() }, waiting},
		"the bus has been held": {inbox.MaxBytes >> 20, func(*tracker, *job) {}, waiting},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, manual)
			r.stop()
			jid, other := r.newJID(), r.newJID()
			r.announce(jid, "web1")
			r.tracker.applyEvents(t.Context())
			j := r.tracker.jobs[jid]
			j.resources = &Resources{}
			j.askedIn, j.due = j.epoch, time.Now().Add(-time.Second)
			r.tracker.onReturn = func(normalize.Load, normalize.Return) { c.meanwhile(r.tracker, j) }
			for range c.megabytes {
				r.answer(other, "db1", strings.Repeat("x", 1<<20))
			}
			r.tracker.advanceAll(t.Context(), false)
			r.want(jid, c.want)
		})
	}
}

func TestABackfillEndsWhenTheIndexCannotBeWritten(t *testing.T) {
	r := newRig(t, manual)
	r.stop()
	_, err := r.index.Writer(t.Context()) // This shuts the tracker out.
	check(t, err)
	var jids []string
	for range 3 * writeAtBytes >> 20 {
		jid := r.newJID()
		r.store(jid, nil, "web1")
		r.cached[jid].Returns[0].Value, jids = strings.Repeat("x", 1<<20), append(jids, jid)
	}
	err = (&pass{reconciler: r.reconciler}).backfill(t.Context(), jids, func(int, int) {})
	if !errors.Is(err, api.Unavailable) || r.tracker.dirtyBytes > 2*writeAtBytes {
		t.Errorf("%d bytes wait for the index: %v", r.tracker.dirtyBytes, err)
	}
}

func TestAReadOfAJobThatHasComeInPartFetchesTheRest(t *testing.T) {
	r := newRig(t, manual)
	r.stop()
	jid := normalize.JIDAt(time.Now().Add(-time.Hour))
	r.store(jid, nil, "db1", "web1")
	first := r.cached[jid]
	first.Load.Minions, first.Returns = nil, first.Returns[:1]
	_, err := r.tracker.restore(t.Context(), first, true, false)
	check(t, err)
	r.want(jid, "succeeded db1:succeeded web1:succeeded")
}
