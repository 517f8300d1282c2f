package tracker

import (
	"slices"

	"github.com/saltgate/saltgate/normalize"
)

// wheelCall is a wheel call that the bus has announced and not yet ended.
//
// Before Salt 3008, the master runs a wheel call as two jobs. The caller is told the outer one's jid. Only the inner one
// has the arguments, and only it reaches the job cache. Nothing links them but the function and the order of events.
type wheelCall struct {
	outer *job
	// paired says that an inner job has been counted against this call.
	paired bool
}

// pairWheel hides a wheel call's inner job behind its outer one. The outer one gets the arguments only
// when no other call could have been meant, as they must not show under the wrong owner.
func (t *Tracker) pairWheel(j *job, record normalize.Record, fresh bool) {
	load, epoch := record.Load, t.inbox.State().Epoch
	t.wheelCalls = slices.DeleteFunc(t.wheelCalls, func(c *wheelCall) bool {
		return c.outer.Load.JID == load.JID || c.outer.epoch != epoch
	})
	if load.Uncached {
		if len(record.Returns) == 0 {
			j.epoch = epoch
			t.wheelCalls = append(t.wheelCalls, &wheelCall{outer: j})
		}
		return
	}
	if !fresh {
		return
	}
	candidates := slices.DeleteFunc(slices.Clone(t.wheelCalls), func(c *wheelCall) bool {
		return !slices.Equal(c.outer.Load.Fun, load.Fun) || load.User != "" && load.User != c.outer.Load.User
	})
	free := slices.IndexFunc(candidates, func(c *wheelCall) bool { return !c.paired })
	if free < 0 {
		return
	}
	candidates[free].paired = true
	j.Twin = true
	outer := candidates[0].outer
	if len(candidates) == 1 && outer.Load.Arg == nil && t.isCurrent(outer) {
		outer.Load.Arg = load.Arg
		outer.Load.Masked = load.Masked
		t.touch(outer)
	}
}
