package normalize

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// trimmedMark is what Salt puts in the place of a value that is too large for an event.
const trimmedMark = "VALUE_TRIMMED"

// Verdict is the judgement of one return.
type Verdict struct {
	// Status is succeeded, failed or unknown.
	Status api.ReturnStatus
	// Error is set when the status is failed.
	Error *api.ReturnError
	// Retcode is nil if the source has none. With several functions it is the first that is not 0.
	Retcode   *int
	Truncated bool
	Highstate
	// States counts the states by their results. It is nil for a return that has none.
	States *api.StateCounts
	// Children are the jobs that an orchestration started.
	Children []string
}

// call is one function of a job with what it gave.
type call struct {
	load                    Load
	value, retcode, success any
}

// newCall also takes the retcode and the flag as the text or the number that a store may have made of them.
func newCall(load Load, v, retcode, success any) call {
	c := call{load: load, value: v}
	if code, err := strconv.ParseInt(strings.TrimSuffix(value.Str(retcode), ".0"), 10, 64); err == nil {
		c.retcode = code
	}
	if flag, err := strconv.ParseBool(value.Str(success)); err == nil {
		c.success = flag
	}
	return c
}

// Judge weighs a return's state results, retcode and success flag. Any sign of failure fails it,
// and it succeeds only on a sign of success.
func Judge(load Load, ret Return) Verdict {
	if ret.Lost {
		return Verdict{Status: api.ReturnUnknown}
	}
	v := Verdict{Status: api.ReturnSucceeded, Truncated: Trimmed(ret.Value)}
	for _, c := range calls(load, ret) {
		run := c.states()
		v.States = run.count(v.States)
		status, failure := c.judge(run)
		if status != api.ReturnSucceeded && v.Status != api.ReturnFailed {
			v.Status, v.Error = status, failure
		}
		if code, ok := c.retcode.(int64); ok && (v.Retcode == nil || *v.Retcode == 0) {
			v.Retcode = new(int(code))
		}
		if c.load.isHighstate() {
			v.Highstate = c.highstate(status, failure, run)
		}
		if load.Kind == api.KindRunner {
			v.Children = run.children()
		}
	}
	// A function that raised among several has no retcode, and the others' 0 would hide it.
	if load.Multi && v.Status == api.ReturnFailed && v.Retcode != nil && *v.Retcode == 0 {
		v.Retcode = nil
	}
	if ret.Unconfirmed && v.Status == api.ReturnSucceeded {
		v.Status = api.ReturnUnknown
	}
	return v
}

// calls splits a return by function. Several functions answer in maps by name or, with multifunc_ordered, in lists.
func calls(load Load, ret Return) []call {
	if !load.Multi {
		return []call{newCall(load, ret.Value, ret.Retcode, ret.Success)}
	}
	all := make([]call, len(load.Fun))
	for i, fun := range load.Fun {
		part := func(whole any) any {
			switch whole := whole.(type) {
			case *value.Map:
				if slices.Contains(load.Fun[i+1:], fun) {
					return nil // The later call's result has replaced this one's.
				}
				return whole.Get(fun)
			case []any:
				if i < len(whole) {
					return whole[i]
				}
				return nil
			default:
				return whole
			}
		}
		all[i] = newCall(load.part(i), part(ret.Value), part(ret.Retcode), part(ret.Success))
	}
	return all
}

func (c call) judge(run stateRun) (api.ReturnStatus, *api.ReturnError) {
	code, hasCode := c.retcode.(int64)
	flagged := code != 0 || c.success == false
	if failure := run.failure(); failure != nil {
		return api.ReturnFailed, failure
	}
	wrapped := c.judgeWrapped(run)
	if wrapped.failure != nil {
		return api.ReturnFailed, wrapped.failure
	}
	// A minion's retcode of 0 is final for text: a command may print whatever it likes.
	if failure := c.failureInValue(flagged, hasCode && !flagged); failure != nil {
		return api.ReturnFailed, failure
	}
	switch {
	case code != 0:
		message := fmt.Sprintf("%s ended with retcode %d", c.name(), code)
		return api.ReturnFailed, &api.ReturnError{Kind: api.ErrorRetcode, Message: message}
	case flagged:
		return api.ReturnFailed, &api.ReturnError{Kind: api.ErrorRetcode, Message: c.name() + " reported a failure"}
	case c.queued(), wrapped.status == api.ReturnUnknown:
		return api.ReturnUnknown, nil
	case hasCode || c.success == true && !c.maybeScheduled() || run.whole():
		return api.ReturnSucceeded, nil
	default:
		return api.ReturnUnknown, nil
	}
}

// maybeScheduled reports whether a minion's scheduler may have run the job.
// Its success flag says only that the function did not raise.
func (c call) maybeScheduled() bool { return c.load.Kind == api.KindLocal && c.load.User == "" }

func (c call) name() string {
	if fun := c.load.function(); fun != "" {
		return fun
	}
	return "the function"
}

// Trimmed reports whether Salt cut a value, or a part of it, to fit it in an event.
func Trimmed(v any) bool {
	return hasText(v, func(text string) bool { return text == trimmedMark })
}
