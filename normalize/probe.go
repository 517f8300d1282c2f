package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// FindProcess is the function that looks for a job's processes by their title.
//
// A minion gives a job one process for itself and one for each resource, and notes them all in one file. The first to
// end removes that file, and saltutil.find_job then knows nothing of the others.
const FindProcess = "ps.pgrep"

const (
	processTitleStart = "ProcessPayload(jid="
	processTitleEnd   = ")"
)

// FindProcessArguments gives the arguments with which FindProcess finds a job.
func FindProcessArguments(jid string) []any {
	return []any{processTitleStart + jid + processTitleEnd, value.NewMap("full", true, saltarg.Marker, true)}
}

// SoughtJID gives the job that a call of FindProcess looks for, or "".
func (l Load) SoughtJID() string {
	pattern, _ := l.argument("pattern", 0).(string)
	rest, ok := strings.CutPrefix(pattern, processTitleStart)
	if !ok || l.function() != FindProcess {
		return ""
	}
	return strings.TrimSuffix(rest, processTitleEnd)
}

// MayQueue reports whether the job may wait on a minion for another state run to end. The argument queue asks for that,
// and so does the minion's setting state_queue. Recent releases keep such a job in a file, without a process, and
// saltutil.find_job misses it. The only sign of it is that the other run goes on.
func (l Load) MayQueue() bool { return isStateFunction(l.function()) }

// BlocksQueue reports whether a job that saltutil.running lists keeps queued state runs waiting.
func BlocksQueue(process *value.Map) bool { return isStateFunction(process.Text("fun")) }

func isStateFunction(fun string) bool { return strings.HasPrefix(fun, "state.") }

// queued reports whether a result only says that the run has been queued. A minion holds that back, except among
// several functions and for a resource.
func (c call) queued() bool {
	m, _ := c.value.(*value.Map)
	return m.Get("queued") == true && m.Get("__no_return__") == true
}
