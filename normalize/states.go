package normalize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// stateSeparator joins the module, id, name and function in the key of a state's result.
const stateSeparator = "_|-"

// The functions that apply states. They answer with a map of results, or with the reasons why none ran.
var (
	minionStateFunctions = []string{
		"apply", "high", "highstate", "orchestrate", "pkg", "single", "sls", "sls_id", "template",
		"template_str", "test", "top",
	}
	runnerStateFunctions = []string{"orch", "orchestrate", "orchestrate_high", "orchestrate_single", "sls"}
)

func runsStates(l Load) bool {
	name, ok := strings.CutPrefix(l.function(), "state.")
	if l.Kind == api.KindRunner {
		return ok && slices.Contains(runnerStateFunctions, name)
	}
	return ok && slices.Contains(minionStateFunctions, name)
}

// stateResult is one entry of a state run. Its status is empty if the entry cannot be read.
type stateResult struct {
	key    string
	fields *value.Map
	status api.StateStatus
	// position is its place in the run.
	position float64
}

// stateRun holds the results of a state run, in run order.
type stateRun []stateResult

// output gives a state function's own answer. An orchestration wraps it as {data: {master's id: answer}}.
func (c call) output() any {
	m, _ := c.value.(*value.Map)
	if !runsStates(c.load) {
		return c.value
	}
	if data := m.Map("data"); data.Len() == 1 {
		return data.Entries()[0].Value
	}
	// orchestrate_single and orchestrate_high leave out "data".
	if m.Len() == 1 && !strings.Contains(value.Str(m.Entries()[0].Key), stateSeparator) {
		return m.Entries()[0].Value
	}
	return c.value
}

// states finds state results by their shape, because a custom function can apply states too.
func (c call) states() stateRun {
	m, _ := c.output().(*value.Map)
	var run stateRun
	test := m.Len() > 0 && c.load.Test()
	for key, v := range m.Named() {
		if !isStateKey(key) {
			continue
		}
		if run == nil {
			run = make(stateRun, 0, m.Len())
		}
		fields, _ := v.(*value.Map)
		position, _ := value.Number(fields.Get("__run_num__"))
		run = append(run, stateResult{key, fields, stateStatus(fields, test), position})
	}
	slices.SortStableFunc(run, func(a, b stateResult) int { return cmp.Compare(a.position, b.position) })
	return run
}

func isStateKey(key string) bool { return strings.Count(key, stateSeparator) >= 3 }

func stateStatus(fields *value.Map, test bool) api.StateStatus {
	result, ok := fields.Lookup("result")
	changed := value.Truthy(fields.Get("changes"))
	switch {
	case !ok:
		return ""
	case result == nil, result == true && changed && test:
		return api.StateWouldChange
	case result == true && changed:
		return api.StateChanged
	case result == true:
		return api.StateOK
	case strings.HasPrefix(fields.Text("comment"), "One or more requisite failed"):
		return api.StateSkipped
	default:
		return api.StateFailed
	}
}

func (run stateRun) has(status api.StateStatus) bool {
	return slices.ContainsFunc(run, func(s stateResult) bool { return s.status == status })
}

// whole reports whether there are results, and all of them can be read.
func (run stateRun) whole() bool { return len(run) > 0 && !run.has("") }

// count adds the readable results to counts, which stays nil if there are none.
func (run stateRun) count(counts *api.StateCounts) *api.StateCounts {
	for _, s := range run {
		if counts == nil && s.status != "" {
			counts = &api.StateCounts{}
		}
		switch s.status {
		case api.StateOK:
			counts.OK++
		case api.StateChanged:
			counts.Changed++
		case api.StateWouldChange:
			counts.WouldChange++
		case api.StateFailed:
			counts.Failed++
		case api.StateSkipped:
			counts.Skipped++
		}
	}
	return counts
}

// failure names the first state that failed.
// One that an onfail state dealt with still counts, though Salt's retcode is then 0.
func (run stateRun) failure() *api.ReturnError {
	var bad []stateResult
	for _, status := range []api.StateStatus{api.StateFailed, api.StateSkipped} {
		for _, s := range run {
			if s.status == status {
				bad = append(bad, s)
			}
		}
	}
	if bad == nil {
		return nil
	}
	state := bad[0].describe()
	counts := run.count(nil)
	tally := fmt.Sprintf("%d of %d states failed", counts.Failed, len(run))
	if counts.Skipped > 0 {
		tally += fmt.Sprintf(", %d skipped", counts.Skipped)
	}
	return newError(api.ErrorStateFailed, fmt.Sprintf("%s; %s: %s", tally, state.ID, state.Comment))
}

func (run stateRun) children() []string {
	var jids []string
	for _, s := range run {
		if jid := s.fields.Text("__jid__"); ValidJID(jid) {
			jids = append(jids, jid)
		}
	}
	return jids
}

// compileFailure recognises a state function that ran no state and gave a list of reasons.
func (c call) compileFailure() *api.ReturnError {
	reasons, ok := c.output().([]any)
	if !ok || len(reasons) == 0 || !runsStates(c.load) {
		return nil
	}
	message := joinLines(reasons)
	if strings.HasPrefix(message, "The function \"") && strings.Contains(message, "is running as PID") {
		return newError(api.ErrorBusy, message)
	}
	return newError(api.ErrorRender, message)
}

// joinLines gives a text, or a list of texts, as one.
func joinLines(v any) string {
	if v == nil {
		return ""
	}
	items, ok := v.([]any)
	if !ok {
		return value.Str(v)
	}
	return joinItems(items, "\n")
}

func joinItems(items []any, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Str(item)
	}
	return strings.Join(texts, separator)
}
