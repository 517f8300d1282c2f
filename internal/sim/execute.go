package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// execution is one job on one minion.
type execution struct {
	master *Master
	minion *minion
	clock  clock
	job    *value.Map
	// alive ends when the job is killed.
	alive context.Context
	// retcode and out are what a function may set beside its result.
	retcode int64
	out     string
}

// take lets a minion begin a published job, and reports whether it did. When the job ends,
// answered gets the return, or nil if the master got none.
func (m *Master) take(c clock, n *minion, job *value.Map, answered func(ret *value.Map)) bool {
	alive, kill := context.WithCancel(m.life)
	jid := job.Text("jid")
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped || n.running[jid] != nil {
		kill()
		return false
	}
	n.running[jid] = &process{job: job, pid: newPID(), kill: kill}
	n.runs[job.Text("fun")]++
	m.tasks.Go(func() {
		defer kill()
		e := &execution{master: m, minion: n, clock: c, job: job, alive: alive}
		answered(e.work())
	})
	return true
}

// work runs the job to its end, and gives the return if the master got one.
func (e *execution) work() (delivered *value.Map) {
	m, n := e.master, e.minion
	m.turns <- struct{}{}
	defer func() { <-m.turns }()
	e.spend(n.Latency)
	ret := e.run()
	n.mu.Lock()
	delete(n.running, e.job.Text("jid"))
	n.mu.Unlock()
	if e.alive.Err() != nil {
		return nil
	}
	m.whileUp(func() {
		m.receive(&e.clock, ret)
		delivered = ret
	})
	return delivered
}

// receive is the master taking a minion's return.
func (m *Master) receive(c *clock, ret *value.Map) {
	m.saveReturn(c, ret)
	ret.Set("ts", m.now(c).Unix())
	m.fire(c, "salt/job/"+ret.Text("jid")+"/ret/"+ret.Text("id"), ret)
}

// spend lets time pass, while other minions compute.
func (e *execution) spend(d time.Duration) {
	if d > 0 {
		<-e.master.turns
		e.clock.wait(e.alive, d)
		e.master.turns <- struct{}{}
	}
}

// run gives the return of a job with one function or several.
func (e *execution) run() *value.Map {
	ret := value.NewMap("cmd", "_return", "id", e.minion.ID)
	if funs := value.Strings(e.job.Get("fun")); funs != nil {
		e.runSeveral(ret, funs)
	} else {
		ret.Set("return", e.runOne(e.job.Text("fun"), e.job.List("arg")))
		ret.Set("success", e.retcode == 0)
		ret.Set("retcode", e.retcode)
		if e.out != "" {
			ret.Set("out", e.out)
		}
	}
	ret.Set("fun_args", e.job.Get("arg"))
	return merged(ret, e.job.Only("jid", "fun", "user", "metadata"))
}

// runSeveral reports by function. One that raises has no retcode.
func (e *execution) runSeveral(ret *value.Map, funs []string) {
	results, retcodes, successes := value.NewMap(), value.NewMap(), value.NewMap()
	for i, fun := range funs {
		var args []any
		if all := e.job.List("arg"); i < len(all) {
			args, _ = all[i].([]any)
		}
		result, err := e.call(fun, args)
		if err != nil {
			result = traceback(fun, err)
		} else {
			retcodes.Set(fun, e.retcode)
		}
		results.Set(fun, result)
		successes.Set(fun, err == nil && e.retcode == 0)
	}
	ret.Set("return", results)
	ret.Set("retcode", retcodes)
	ret.Set("success", successes)
}

// The minion's own refusals, which are no exceptions of the function.
const (
	unknownFunction = "KeyError"
	invalidKeywords = "SaltInvocationError"
)

// runOne gives a function's result, or the text in which a minion reports its failure.
func (e *execution) runOne(fun string, args []any) any {
	result, err := e.call(fun, args)
	if err == nil {
		return result
	}
	e.retcode, e.out = 1, "nested"
	switch classOf(err) {
	case unknownFunction:
		return err.Error()
	case invalidKeywords:
		return fmt.Sprintf("ERROR executing '%s': %s", fun, err)
	case commandError:
		return "ERROR: " + err.Error()
	case typeError:
		return fmt.Sprintf("Passed invalid arguments to %s: %s\n\n%s", fun, err, minionFunctions[fun].doc)
	}
	return "The minion function caused an exception: " + traceback(fun, err)
}

func (e *execution) call(fun string, args []any) (any, error) {
	e.retcode, e.out = 0, ""
	f, ok := minionFunctions[fun]
	if !ok {
		return nil, raise(unknownFunction, "'%s' is not available.", fun)
	}
	positional, keywords := saltarg.Split(args)
	if s := f.signature(); !s.keywords {
		var invalid []string
		for name, v := range keywords.Named() {
			if !slices.Contains(s.names, name) {
				invalid = append(invalid, name+"="+value.Str(v))
			}
		}
		if invalid != nil {
			return nil, raise(invalidKeywords, "The following keyword arguments are not valid: %s", strings.Join(invalid, ", "))
		}
	}
	result, err := f.call(e, fun, positional, keywords)
	if e.retcode == 0 && reportsFailure(result) {
		e.retcode = 1
	}
	return result, err
}

// reportsFailure is the minion's rule for a result that is a map with a false result or success.
func reportsFailure(result any) bool {
	m, _ := result.(*value.Map)
	for _, v := range m.Only("result", "success").All() {
		if !value.Truthy(v) {
			return true
		}
	}
	return false
}
