package jobs

import (
	"github.com/saltgate/saltgate/api"
)

// notifier passes changes on to the observer. The tracker's lock guards it.
//
// A job's events can overtake the acknowledgement which shows that it is saltgate's own. So while such a call
// is under way, the changes of every job with that function are held back.
type notifier struct {
	observer Observer
	// ownCalls counts those calls by function, and held has the changes by jid.
	ownCalls map[string]int
	held     map[string][]*Change
}

// note queues a change until the job has been judged.
func (j *job) note(c *Change) { j.changes = append(j.changes, c) }

// report follows the judging of a job, which had the given status before. A job from the job cache had none.
func (n *notifier) report(j *job, before api.JobStatus) {
	if j.Status != api.JobRunning && j.Status != before && (before != "" || len(j.changes) > 0) {
		j.note(&Change{kind: api.EventJobEnded})
	}
	jid, changes := j.Load.JID, j.changes
	j.changes = nil
	if j.hidden() {
		delete(n.held, jid)
		return
	}
	for _, c := range changes {
		c.job = j.summary
		if c.kind != api.EventJobReturn {
			c.Minions = j.minions(every)
		}
		if n.ownCalls[j.fun()] > 0 {
			n.held[jid] = append(n.held[jid], c)
		} else {
			n.observer.JobChanged(c)
		}
	}
}

// settle ends one of saltgate's own calls, and releases what waited for it.
func (n *notifier) settle(fun string) {
	n.ownCalls[fun]--
	if n.ownCalls[fun] > 0 {
		return
	}
	delete(n.ownCalls, fun)
	for jid, changes := range n.held {
		if changes[0].job.fun() == fun {
			for _, c := range changes {
				n.observer.JobChanged(c)
			}
			delete(n.held, jid)
		}
	}
}

// ownCall notes a call under saltgate's own identity, until the function that it gives is called.
func (t *tracker) ownCall(fun string) (settled func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notifier.ownCalls[fun]++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.notifier.settle(fun)
	}
}
