package tracker

import (
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/platform/wake"
)

// PageSize is the most returns that a job's end comes with.
const PageSize = 100

// State is a copy of a job at one moment. Waiters share it, so it never changes.
type State struct {
	Job summary.Job
	// Roster has each minion's slot without its body, in no order.
	Roster []index.Return
	// Page has the returns of a job that is over, by minion id, if they were few and in memory. Otherwise it is nil.
	Page []index.Return
}

// Waiter is one caller's own view of a job, until the job is first over. Whoever follows the job for it updates it,
// and the caller reads it without asking them. It is safe for concurrent use, and must be closed.
type Waiter struct {
	// OnWait, if not nil, is called before the caller pauses to wait, and its error ends the wait.
	// It is set before the caller gets the waiter.
	OnWait func() error

	changed wake.Signal
	// stream is nil unless the caller wants each return.
	stream *stream

	mu      sync.Mutex
	state   State
	over    bool
	closed  bool
	onClose []func()
	// returns are those of the stream that the caller has not taken yet.
	returns []Delivery
}

// NewWaiter makes a waiter that gets no returns before the job's end.
func NewWaiter() *Waiter { return &Waiter{changed: wake.NewSignal()} }

// NewStreamingWaiter makes a waiter for a job of this kind that is about to be sent. It gets each return as it comes.
func NewStreamingWaiter(kind api.JobKind) *Waiter {
	w := NewWaiter()
	w.stream = &stream{kind: kind, given: map[string]bool{}}
	return w
}

// Streams reports whether the waiter gets each return.
func (w *Waiter) Streams() bool { return w.stream != nil }

// Changed wakes the caller after a return has come, the job has ended, or Wake has been called.
func (w *Waiter) Changed() <-chan struct{} { return w.changed }

// Wake makes the caller look again.
func (w *Waiter) Wake() { w.changed.Raise() }

// State gives the job, and whether it is over. Until it is, the roster is the one from when the waiter was attached.
func (w *Waiter) State() (state State, over bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state, w.over
}

// Next takes the next return of the stream. If there is none, it says whether the job is over.
func (w *Waiter) Next() (next *Delivery, over bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.returns) == 0 {
		return nil, w.over
	}
	next = new(w.returns[0])
	w.returns[0] = Delivery{} // Frees its value.
	w.returns = w.returns[1:]
	return next, false
}

// Set gives the waiter the job's state. It does nothing once the job is over.
func (w *Waiter) Set(state State, over bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over {
		return
	}
	w.state = state
	w.over = over
	if over {
		w.changed.Raise()
	}
}

// SetJob is Set for a job that is not over, and leaves the roster as it is.
func (w *Waiter) SetJob(job summary.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over {
		w.state.Job = job
	}
}

func (w *Waiter) push(d Delivery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over {
		w.returns = append(w.returns, d)
		w.changed.Raise()
	}
}

// OnClose adds a function for Close to call.
func (w *Waiter) OnClose(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onClose = append(w.onClose, fn)
}

// Close stops following the job, which goes on.
func (w *Waiter) Close() {
	w.mu.Lock()
	w.closed = true
	calls := w.onClose
	w.onClose = nil
	w.mu.Unlock()
	for _, call := range calls {
		call()
	}
}

func (w *Waiter) isOpen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.closed && !w.over
}

// The rest of this file is the owner's side.

// attach makes a job that has been judged update a waiter.
func (j *job) attach(w *Waiter) {
	w.Set(j.state(), j.Status != api.JobRunning)
	j.waiters = append(j.waiters, w)
	j.waiters = slices.DeleteFunc(j.waiters, func(w *Waiter) bool { return !w.isOpen() })
}

// tellWaiters follows the judging of a job.
func (j *job) tellWaiters() {
	if len(j.waiters) == 0 {
		return
	}
	if j.Status == api.JobRunning {
		for _, w := range j.waiters {
			w.SetJob(j.Job)
		}
		return
	}
	end := j.state()
	for _, w := range j.waiters {
		w.Set(end, true)
	}
	j.waiters = nil
}

func (j *job) state() State {
	state := State{Job: j.Job, Roster: make([]index.Return, 0, len(j.slots))}
	for _, s := range j.slots {
		withoutBody := s.Return
		withoutBody.Body = nil
		state.Roster = append(state.Roster, withoutBody)
	}
	if j.Status != api.JobRunning {
		state.Page = j.page()
	}
	return state
}

// page gives nil if there are too many returns, or if only the index has one of them.
func (j *job) page() []index.Return {
	if len(j.slots) > PageSize {
		return nil
	}
	var page []index.Return
	for _, s := range j.slots {
		if s.Answered && s.Body == nil {
			return nil
		}
		page = append(page, s.Return)
	}
	slices.SortFunc(page, func(a, b index.Return) int { return strings.Compare(a.Minion, b.Minion) })
	return page
}
