package normalize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// Some of Salt's functions run another function and hand on what it gave. Salt reports them as successes whatever
// that was, so they are judged here by the results inside. A runner that only looks results up, such as
// jobs.lookup_jid, or whose purpose is to tell who is silent, such as manage.down, is not one of them.

// silentMark starts the text that Salt's client puts in the place of a minion's missing return.
const silentMark = "Minion did not return."

// outcome is the status of a result, with its error if it failed.
type outcome struct {
	status  api.ReturnStatus
	failure *api.ReturnError
}

var (
	succeeded = outcome{status: api.ReturnSucceeded}
	unknown   = outcome{status: api.ReturnUnknown}
)

func failed(failure *api.ReturnError) outcome { return outcome{api.ReturnFailed, failure} }

// judgeWrapped judges the results that a call hands on. A call that hands on none has nothing against it.
func (c call) judgeWrapped(run stateRun) outcome {
	if c.load.Kind == api.KindLocal {
		return c.judgeWrappedByMinion()
	}
	if c.load.Kind != api.KindRunner {
		return succeeded
	}
	switch fun := c.load.function(); fun {
	case "salt.execute":
		return judgeByMinion(c.value, c.load.innerJob(7), judgeClientResult)
	case "ssh.cmd":
		return judgeByMinion(c.value, c.load.innerJob(5), judgeSSHResult)
	case "mine.update":
		return judgeByMinion(c.value, localJob(fun), judgeClientResult)
	case "state.graph", "state.graph_highstate":
		return judgeByMinion(c.value, localJob(fun), judgeGraph)
	case "survey.hash", "survey.diff":
		return judgeSurvey(c.value, localJob(c.load.argument("", 1)))
	case "manage.safe_accept":
		return judgeSafeAccept(c.value)
	default:
		if strings.HasPrefix(fun, "virt.") && c.value == "fail" {
			return failed(newError(api.ErrorRetcode, fun+" reported a failure"))
		}
		return run.judgeRunnerSteps()
	}
}

// judgeWrappedByMinion covers the functions by which a minion on the master's host calls a runner or sends a job.
func (c call) judgeWrappedByMinion() outcome {
	switch c.load.function() {
	case "saltutil.runner":
		name, _ := c.load.received("name", 0)
		runner := Load{Kind: api.KindRunner, Fun: []string{value.Str(name)}, Arg: c.load.innerArguments(1, 2)}
		if fun, given := c.load.received("fun", -1); given { // Any other keyword goes to the runner too.
			runner.Arg = append(runner.Arg, value.NewMap("fun", fun))
		}
		envelope := value.AsMap(c.value)
		if envelope.Has("fun") && envelope.Has("return") { // full_return=True
			return judgeCall(newCall(runner, envelope.Get("return"), nil, envelope.Get("success")))
		}
		return judgeCall(newCall(runner, c.value, nil, true))
	case "saltutil.cmd":
		return judgeByMinion(c.value, c.load.innerJob(6), judgeClientResult)
	default:
		return succeeded
	}
}

func judgeCall(c call) outcome {
	status, failure := c.judge(c.states())
	return outcome{status, failure}
}

func localJob(fun any) Load {
	job := Load{Kind: api.KindLocal}
	job.setCall(fun, nil)
	return job
}

// innerJob gives the job of a function whose parameters are tgt, fun and arg, with kwarg at this position.
func (l Load) innerJob(kwargPosition int) Load {
	fun, _ := l.received("fun", 1)
	job := localJob(fun)
	job.Arg = l.innerArguments(2, kwargPosition)
	return job
}

// innerArguments joins the parameters arg and kwarg into the arguments of the function that they are meant for.
func (l Load) innerArguments(argPosition, kwargPosition int) []any {
	arg, _ := l.received("arg", argPosition)
	list, _ := arg.([]any)
	kwarg, _ := l.received("kwarg", kwargPosition)
	keywords := value.AsMap(kwarg).Clone()
	keywords.Set(saltarg.Marker, true)
	return append(slices.Clone(list), keywords)
}

// judgeByMinion judges a map from each minion's id to its result. The worst one counts.
func judgeByMinion(v any, job Load, judgeOne func(Load, any) outcome) outcome {
	results, ok := v.(*value.Map)
	switch {
	case v == trimmedMark:
		return unknown
	case !ok: // The wrapper itself failed, which its own verdict tells.
		return succeeded
	case results.Len() == 0:
		return failed(newError(api.ErrorNoReturn, "no minion returned: none matches the target, or none answered"))
	}
	var failures []string
	var first *api.ReturnError
	worst := succeeded
	for id, result := range results.All() {
		one := judgeOne(job, result)
		if one.status == api.ReturnUnknown {
			worst = unknown
		}
		if one.failure != nil {
			failures = append(failures, value.Str(id))
			fill(&first, one.failure)
		}
	}
	if first == nil {
		return worst
	}
	message := fmt.Sprintf("%d of %d minions failed; %s: %s", len(failures), results.Len(), failures[0], first.Message)
	return failed(newError(first.Kind, message))
}

// judgeClientResult judges what Salt's client gives for one minion: the bare value or, with full_return, a map
// that has the value in "ret".
func judgeClientResult(job Load, result any) outcome {
	full := value.AsMap(result)
	if !full.Has("ret") || !full.Has("retcode") && !full.Has("jid") && !full.Has("out") {
		return judgeBareResult(job, result)
	}
	if full.Text("out") == "no_return" || !full.Has("retcode") {
		return judgeBareResult(job, full.Get("ret"))
	}
	verdict := Judge(job, Return{Value: full.Get("ret"), Retcode: full.Get("retcode")})
	return outcome{verdict.Status, verdict.Error}
}

// judgeSSHResult judges what salt-ssh gives for one host. A host that it could not use has a text, or a map
// without "return".
func judgeSSHResult(job Load, result any) outcome {
	full, ok := result.(*value.Map)
	switch {
	case !ok:
		return failed(newError(api.ErrorNoReturn, value.Str(result)))
	case full.Text("_error") != "":
		return failed(newError(api.ErrorException, full.Text("_error")+"\n"+full.Text("stderr")))
	}
	verdict := Judge(job, Return{Value: firstOf(full.Get("return"), full), Retcode: full.Get("retcode")})
	return outcome{verdict.Status, verdict.Error}
}

// judgeGraph judges a graph of states, in whose place a minion lists the reasons why they did not compile.
func judgeGraph(job Load, result any) outcome {
	if reasons, ok := result.([]any); ok {
		return failed(newError(api.ErrorRender, joinLines(reasons)))
	}
	return judgeBareResult(job, result)
}

// judgeBareResult judges a value whose retcode the wrapper has dropped.
func judgeBareResult(job Load, v any) outcome {
	text, _ := v.(string)
	if strings.HasPrefix(text, silentMark) {
		return failed(newError(api.ErrorNoReturn, firstLine(text)))
	}
	if failure := minionFailure(job.function(), text, true); failure != nil {
		return failed(failure)
	}
	if code, ok := v.(int64); ok && code != 0 && job.function() == "cmd.retcode" {
		return failed(newError(api.ErrorRetcode, fmt.Sprintf("cmd.retcode ended with retcode %d", code)))
	}
	verdict := Judge(job, Return{Value: v})
	if verdict.Status != api.ReturnUnknown {
		return outcome{verdict.Status, verdict.Error}
	}
	// Older clients give false for a minion that did not return.
	if v == false || verdict.Truncated || job.Multi || runsStates(job) || failsOnlyByRetcode(job.function(), v) {
		return unknown
	}
	return succeeded
}

// failsOnlyByRetcode reports whether a function gives the same value whether it fails or not, as cmd.run does.
func failsOnlyByRetcode(fun string, v any) bool {
	if fun == "cmd.retcode" || value.AsMap(v).Has("retcode") {
		return false
	}
	runners := []string{"cmd.run", "cmd.shell", "cmd.script", "cmd.exec_code", "cmd.powershell", "test.retcode"}
	return slices.ContainsFunc(runners, func(prefix string) bool { return strings.HasPrefix(fun, prefix) })
}

// judgeSurvey judges a list of pools of minions, each with their common result as Python prints it.
func judgeSurvey(v any, job Load) outcome {
	pools, ok := v.([]any)
	if !ok {
		return judgeByMinion(v, job, judgePrintedResult)
	}
	results := value.NewMap()
	for _, pool := range pools {
		for _, id := range value.AsMap(pool).List("pool") {
			results.Set(id, value.AsMap(pool).Get("result"))
		}
	}
	return judgeByMinion(results, job, judgePrintedResult)
}

func judgePrintedResult(job Load, result any) outcome {
	text, _ := result.(string)
	switch {
	case text == "False":
		return unknown
	case !runsStates(job):
		return judgeBareResult(job, text)
	case strings.HasPrefix(text, "["):
		return failed(newError(api.ErrorRender, text))
	case strings.Contains(text, "'result': False"):
		return failed(newError(api.ErrorStateFailed, "a state failed"))
	case strings.HasPrefix(text, "{"):
		return succeeded
	default:
		return judgeBareResult(job, text)
	}
}

// judgeSafeAccept judges a pair of maps: the minions whose keys were accepted, and the reason for each of the others.
func judgeSafeAccept(v any) outcome {
	pair, _ := v.([]any)
	if len(pair) != 2 || !value.Truthy(pair[1]) {
		return succeeded
	}
	return failed(newError(api.ErrorRetcode, "keys were not accepted: "+value.Str(pair[1])))
}

// judgeRunnerSteps finds a step of an orchestration that passed, though the runner that it called hands on a failure.
// The result does not have that runner's arguments.
func (run stateRun) judgeRunnerSteps() outcome {
	for _, s := range run {
		if !strings.HasPrefix(s.key, "salt"+stateSeparator) || !strings.HasSuffix(s.key, stateSeparator+"runner") {
			continue
		}
		step := s.describe()
		runner := Load{Kind: api.KindRunner, Fun: []string{step.Name}}
		result := newCall(runner, s.fields.Map("changes").Get("return"), nil, true)
		if failure := result.judgeWrapped(nil).failure; failure != nil {
			return failed(newError(failure.Kind, step.ID+": "+failure.Message))
		}
	}
	return succeeded
}
