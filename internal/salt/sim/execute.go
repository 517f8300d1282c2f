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

// take lets a minion begin a published job, for itself and for some of its resources. It gives the number of times that
// answered will be called: with a return, or with nil if the master got none.
func (m *Master) take(c clock, n *minion, job *value.Map, share share, answered func(ret *value.Map)) (answers int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped || n.running[job.Text("jid")] != nil {
		return 0
	}
	for _, part := range share.processes(job.Get("fun")) {
		alive, kill := context.WithCancel(m.life)
		p := &process{job: job, pid: newPID(), kill: kill}
		// As in Salt, the processes of a job share one note, which the first to end removes.
		n.running[job.Text("jid")], n.processes[p] = p, struct{}{}
		if part.itself {
			n.runs[job.Text("fun")]++
		}
		answers += part.returns()
		m.tasks.Go(func() {
			defer kill()
			e := &execution{master: m, minion: n, clock: c, job: job, alive: alive}
			for _, ret := range e.work(p, part) {
				answered(ret)
			}
		})
	}
	return answers
}

// work runs one process of a job to its end, and gives its returns. Those that the master did not get are nil.
func (e *execution) work(p *process, part share) []*value.Map {
	m, n := e.master, e.minion
	n.awaitResume(e.alive)
	m.turns <- struct{}{}
	defer func() { <-m.turns }()
	e.spend(n.Latency)
	if e.job.Has("start_event") {
		m.whileUp(e.fireStart)
	}
	returns := e.runShare(part)
	n.mu.Lock()
	delete(n.running, e.job.Text("jid"))
	delete(n.processes, p)
	n.mu.Unlock()
	delivered := make([]*value.Map, len(returns))
	if e.alive.Err() != nil {
		return delivered
	}
	m.whileUp(func() {
		for i, ret := range returns {
			m.receive(&e.clock, ret)
			delivered[i] = ret
		}
	})
	return delivered
}

func (e *execution) fireStart() {
	id := e.minion.ID
	tag := "salt/job/" + e.job.Text("jid") + "/start/" + id
	data := merged(value.NewMap("id", id), e.job.Only("jid", "fun", "tgt", "tgt_type", "user", "metadata"))
	e.master.fire(&e.clock, tag, value.NewMap(
		"id", id, "cmd", "_minion_event", "pretag", nil, "data", data, "tag", tag, "ts", e.master.now(&e.clock).Unix()))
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
			return nil, raise(invalidKeywords, "The following keyword arguments are not valid: %s",
				strings.Join(invalid, ", "))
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
