package tracker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

type missCounter struct{ atomic.Int32 }

func (*missCounter) JobChanged(*jobs.Change) {}
func (c *missCounter) JobsMissed()           { c.Add(1) }

func TestObserversHearOfEventsPastAFullInbox(t *testing.T) {
	r, missed := jobstest.New(t, ""), &missCounter{}
	jid, megabyte := r.NewJID(), strings.Repeat("x", 1<<20)
	flood := func(events int) {
		thaw := r.Tracker.Freeze()
		for range events {
			r.Answer(jid, "web1", megabyte)
		}
		thaw()
		jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
	}
	r.Tracker.OnOwner(func() { r.Observe(missed) })
	flood(2)
	if missed.Load() != 0 {
		t.Error("a miss was reported with room in the inbox")
	}
	flood(inbox.MaxBytes>>20 + 2) // One may have left the inbox, and be waiting for the owner.
	if missed.Load() != 1 {
		t.Errorf("%d misses were reported for one overflow", missed.Load())
	}
}

// Events that wait for a read must not pile up in the tracker instead of the inbox.
func TestReadsKeepFewReturnsInMemory(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	const oneReturn = 1<<20 + 1<<12
	jid, megabyte := r.NewJID(), strings.Repeat("x", 1<<20)
	for n := range 10 * tracker.WriteAtBytes >> 20 {
		r.Answer(jid, fmt.Sprint("web", n), megabyte)
		_, err := r.Tracker.Live(t.Context(), jid)
		jobstest.Check(t, err)
		if waiting := r.Tracker.UnwrittenBytes(); waiting > tracker.WriteAtBytes+oneReturn {
			t.Fatalf("%d bytes wait for the index after %d returns", waiting, n+1)
		}
	}
}

func TestACallKeepsNoReturnsOfOtherKindsWhileItIsSent(t *testing.T) {
	for kind, want := range map[api.JobKind]int{api.KindLocal: 1, api.KindRunner: 0, api.KindWheel: 0} {
		r := jobstest.New(t, jobstest.Manual)
		waiter := tracker.NewStreamingWaiter(kind)
		err := r.Tracker.Launch(t.Context(), tracker.Launch{Waiter: waiter, Send: func() (tracker.Acceptance, error) {
			r.Answer(r.NewJID(), "web1", "of another job")
			jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
			return tracker.Acceptance{}, api.OutcomeUnknown
		}})
		if !errors.Is(err, api.OutcomeUnknown) || waiter.EarlyReturns() != want {
			t.Errorf("a %s call kept %d returns, and gave %v", kind, waiter.EarlyReturns(), err)
		}
	}
}

type changeCounter struct{ atomic.Int32 }

func (c *changeCounter) JobChanged(*jobs.Change) { c.Add(1) }
func (*changeCounter) JobsMissed()               {}

func TestAJobThatIsBackfilledInPartsIsNoNews(t *testing.T) {
	r, changes := jobstest.New(t, jobstest.Manual), &changeCounter{}
	r.Tracker.OnOwner(func() { r.Observe(changes) })
	jid := normalize.JIDAt(time.Now().Add(-time.Hour))
	r.Store(jid, nil, "web1")
	last := r.Cached[jid]
	first := normalize.Record{Load: last.Load, Returns: []normalize.Return{{Minion: "cache1", Retcode: int64(0)}}}
	first.Load.Minions = nil
	_, err := r.Tracker.Restore(t.Context(), first, tracker.Origin{Unfinished: true, Listed: true})
	jobstest.Check(t, errors.Join(err, r.Tracker.CatchUp(t.Context())))
	unasked, err := r.Tracker.Restore(t.Context(), last, tracker.Origin{Listed: true})
	jobstest.Check(t, err)
	if changes.Load() != 0 || !slices.Equal(unasked, []string{"db1"}) {
		t.Errorf("%d changes were told, and %q are left to ask", changes.Load(), unasked)
	}
	r.Want(jid, "incomplete cache1:succeeded db1:no_response web1:succeeded")
}

func TestNobodyIsSilentWhoseAnswerMayStillWait(t *testing.T) {
	const silent, waiting = "incomplete web1:no_response", "running web1:pending"
	for name, c := range map[string]struct {
		// megabytes of another job's returns wait in the inbox.
		megabytes int
		// dueIn is when the probe's time runs out, counted from the tick.
		dueIn  time.Duration
		missed bool
		// lastTick is how long ago the tick before came.
		lastTick time.Duration
		want     string
	}{
		"nothing waits":            {megabytes: 1, dueIn: -time.Second, want: silent},
		"the time ran out":         {megabytes: 1, dueIn: time.Nanosecond, want: waiting},
		"events were missed":       {megabytes: 1, dueIn: -time.Second, missed: true, want: waiting},
		"the bus has been held":    {megabytes: inbox.MaxBytes>>20 + 1, dueIn: -time.Second, want: waiting},
		"saltgate has been paused": {dueIn: -time.Second, lastTick: 12 * time.Second, want: waiting},
	} {
		t.Run(name, func(t *testing.T) {
			r := jobstest.New(t, jobstest.Manual)
			jid, other := publishOn(r, "test.ping", "web1"), r.NewJID()
			r.StopTicks()
			now := time.Now()
			r.Listener().Drained(now.Add(-c.lastTick))
			jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
			r.Tracker.SetProbed(jid, now.Add(c.dueIn))

			thaw := r.Tracker.Freeze()
			for range c.megabytes {
				r.Answer(other, "db1", strings.Repeat("x", 1<<20))
			}
			r.Listener().Drained(now)
			if c.missed {
				r.Tracker.Inbox().Miss()
			}
			thaw()
			r.Want(jid, c.want)
		})
	}
}

func TestABackfillEndsWhenTheIndexCannotBeWritten(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	_, err := r.Tracker.Index().Writer(t.Context()) // This shuts the tracker out.
	jobstest.Check(t, err)
	for range 10 * tracker.WriteAtBytes >> 20 {
		jid := r.NewJID()
		r.Store(jid, nil, "web1")
		r.Cached[jid].Returns[0].Value = strings.Repeat("x", 1<<20)
	}
	r.Reconcile()
	failure, waiting := r.History().Error, r.Tracker.UnwrittenBytes()
	if failure == nil || !strings.Contains(*failure, "index cannot be written") || waiting > 3*tracker.WriteAtBytes {
		t.Errorf("%d bytes wait for the index, and the history is %+v", waiting, r.History())
	}
}

// A late return needs its job from the index. Other jobs, and those who wait for them, do not wait with it.
func TestAJobThatCannotBeLoadedHoldsUpNoOther(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	old := r.NewJID()
	r.Answer(old, "web1", true, "schedule", "s")
	jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
	resume := r.Tracker.HoldLoads()
	r.Answer(old, "db1", true)

	r.OnPublish = func(link.Publication) (link.Ack, error) {
		return link.Ack{JID: r.NewJID(), Minions: []string{"web1"}}, nil
	}
	run, err := r.Start(t.Context(), r.Admin, jobstest.Ping)
	jobstest.Check(t, err)
	defer run.Close()
	r.Answer(run.JID, "web1", true)
	job, err := run.Result(t.Context(), r.Admin)
	jobstest.Check(t, err)
	if job.Status != api.JobSucceeded || r.Figures().Backlog == 0 {
		t.Errorf("the job is %s, with the figures %+v", job.Status, r.Figures())
	}

	impatient, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := r.Job(impatient, r.Admin, old, 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a read of the job that waits gave %v", err)
	}
	resume()
	r.Want(old, "succeeded db1:succeeded web1:succeeded")
}

func TestAReadOfAJobThatHasComeInPartFetchesTheRest(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	jid := normalize.JIDAt(time.Now().Add(-time.Hour))
	r.Store(jid, nil, "db1", "web1")
	first := r.Cached[jid]
	first.Load.Minions = nil
	first.Returns = first.Returns[:1]
	_, err := r.Tracker.Restore(t.Context(), first, tracker.Origin{Unfinished: true})
	jobstest.Check(t, err)
	r.Want(jid, "succeeded db1:succeeded web1:succeeded")
}
