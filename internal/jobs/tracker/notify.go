package tracker

import (
	"context"
	"maps"

	"github.com/saltgate/saltgate/api"
)

// notifier passes changes on to the observer.
//
// A job's events can overtake the acknowledgement which shows that its results are private. So while such a call
// is under way, the changes of every job with that function are held back.
type notifier struct {
	observer Observer
	// holds counts those calls by function, and held has the changes by jid.
	holds map[string]int
	held  map[string][]*Change
}

func newNotifier(observer Observer) notifier {
	return notifier{observer: observer, holds: map[string]int{}, held: map[string][]*Change{}}
}

// note queues a change until the job has been judged.
func (j *job) note(c *Change) { j.changes = append(j.changes, c) }

// report follows the judging of a job, which had the given status before. A job from the job cache had none.
func (n *notifier) report(j *job, before api.JobStatus) {
	backfilled := before == "" && len(j.changes) == 0
	if j.Status != api.JobRunning && j.Status != before && !backfilled {
		j.note(&Change{Type: api.EventJobEnded})
	}
	jid, changes := j.Load.JID, j.changes
	j.changes = nil
	if j.Hidden() {
		delete(n.held, jid)
		return
	}
	for _, c := range changes {
		c.Job = j.Job
		if c.Type != api.EventJobReturn {
			c.Minions = j.minions(every)
		}
		if n.holds[j.Fun()] > 0 {
			n.held[jid] = append(n.held[jid], c)
		} else {
			n.observer.JobChanged(c)
		}
	}
}

// reviseHeld gives the held changes of a job the owner and the secrecy that its acknowledgement has brought.
func (n *notifier) reviseHeld(j *job) {
	for _, c := range n.held[j.Load.JID] {
		c.Job.Load.Owner = j.Load.Owner
		c.Job.Load.NoCache = j.Load.NoCache
	}
}

// Hold announces a call of a function whose results are private. The caller releases it once the call has been
// accepted or has failed.
func (t *Tracker) Hold(ctx context.Context, fun string) (release func(), err error) {
	if err := t.do(ctx, func() { t.notifier.holds[fun]++ }); err != nil {
		return nil, err
	}
	return func() { t.doUnlessStopped(func() { t.notifier.release(fun) }) }, nil
}

// release ends one hold, and passes on what waited only for it.
func (n *notifier) release(fun string) {
	n.holds[fun]--
	if n.holds[fun] > 0 {
		return
	}
	delete(n.holds, fun)
	for jid, changes := range n.held {
		if changes[0].Job.Fun() != fun {
			continue
		}
		for _, c := range changes {
			n.observer.JobChanged(c)
		}
		delete(n.held, jid)
	}
}

func (n *notifier) heldFunctions() map[string]int { return maps.Clone(n.holds) }
