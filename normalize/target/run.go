package target

import (
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/pyre"
)

// stepsPerCheck is how much cheap work is done between looks at the clock.
const stepsPerCheck = 256

// A run is one evaluation of a target, over one minion or many.
type run struct {
	noDataCache bool
	steps       int
	deadline    time.Time
	// err is set once the run is out of time. Every answer is then void.
	err error
	// raised is set when the minion's Python would have failed.
	raised bool
}

// spend counts work, and reports whether the run may go on.
func (r *run) spend(steps int) bool {
	if r.steps += steps; r.steps >= stepsPerCheck {
		r.steps = 0
		if now := time.Now(); r.deadline.IsZero() {
			r.deadline = now.Add(TimeLimit)
		} else if now.After(r.deadline) {
			r.abandon(fmt.Errorf("matching it takes more than %s", TimeLimit))
		}
	}
	return r.err == nil
}

func (r *run) abandon(cause error) {
	r.err = api.InvalidTarget.Errorf("%w: %w", ErrLimit, cause)
}

func (r *run) matches(re *pyre.Regexp, text string) bool {
	if !r.spend(stepsPerCheck) {
		return false
	}
	matched, err := re.Match(text)
	if err != nil {
		r.abandon(err)
	}
	return matched
}

// decide evaluates a tree for one minion, as the master if predicting is set.
func (r *run) decide(n *node, m *Minion, predicting bool) Match {
	switch n.op {
	case opTerm:
		if !r.spend(1) {
			return No
		}
		if predicting {
			return n.term.expects(m, r)
		}
		return n.term.accepts(m, r)
	case opNot:
		return Yes - r.decide(n.children[0], m, predicting)
	case opAnd:
		answer := Yes
		for i := 0; i < len(n.children) && answer != No; i++ {
			answer = min(answer, r.decide(n.children[i], m, predicting))
		}
		return answer
	case opOr:
		answer := No
		for i := 0; i < len(n.children) && answer != Yes; i++ {
			answer = max(answer, r.decide(n.children[i], m, predicting))
		}
		return answer
	default:
		r.raised = r.raised || n.op == opCall
		return No
	}
}
