package target

import (
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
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

	// rules are those of the master or the minion that is deciding.
	rules Rules
	// managed holds the deciding minion's resources, and topFile is Settings.TopFile.
	managed []Resource
	topFile bool
	// outsider is set for an id that the master's `not` never selects.
	outsider bool
}

// beginDecision starts the decision of a master or a minion with these rules.
func (r *run) beginDecision(rules Rules) {
	r.rules = rules
	r.raised = false
	r.outsider = false
}

// spend counts work, and reports whether the run may go on.
func (r *run) spend(steps int) bool {
	r.steps += steps
	if r.steps >= stepsPerCheck {
		r.steps = 0
		now := time.Now()
		if r.deadline.IsZero() {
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

// try runs a regular expression within the time limit.
func (r *run) try(match func(string) (bool, error), text string) bool {
	if !r.spend(stepsPerCheck) {
		return false
	}
	matched, err := match(text)
	if err != nil {
		r.abandon(err)
	}
	return matched
}

// decide evaluates a tree, given the answer to each term.
func (r *run) decide(n *node, answerTo func(*term) Match) Match {
	switch n.op {
	case opTerm:
		if !r.spend(1) {
			return No
		}
		return answerTo(n.term)
	case opNot:
		if r.outsider {
			return No
		}
		return Yes - r.decide(n.children[0], answerTo)
	case opAnd:
		answer := Yes
		for i := 0; i < len(n.children) && answer != No; i++ {
			answer = min(answer, r.decide(n.children[i], answerTo))
		}
		return answer
	case opOr:
		answer := No
		for i := 0; i < len(n.children) && answer != Yes; i++ {
			answer = max(answer, r.decide(n.children[i], answerTo))
		}
		return answer
	default:
		r.raised = r.raised || n.op == opCall
		return No
	}
}
