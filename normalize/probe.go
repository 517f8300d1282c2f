package normalize

import (
	"regexp"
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

// ProbedJID gives the job that a call of saltutil.find_job asks about.
func (l Load) ProbedJID() string { return value.Str(l.argument("jid", 0)) }

// Signal is a minion's word that it has sent a signal to a job's process.
type Signal struct {
	JID string
	// Fatal says that the process cannot have survived it.
	Fatal bool
}

var signalSent = regexp.MustCompile(`^Signal (\d+) sent to job (\S+) at pid`)

// Signals reads the result of one of the functions of saltutil that end jobs.
func Signals(load Load, result any) (signals []Signal) {
	var texts []string
	switch load.function() {
	case "saltutil.kill_job", "saltutil.term_job", "saltutil.signal_job":
		texts = []string{value.Str(result)}
	case "saltutil.kill_all_jobs", "saltutil.term_all_jobs":
		texts = value.Strings(result)
	}
	for _, text := range texts {
		if match := signalSent.FindStringSubmatch(text); match != nil && ValidJID(match[2]) {
			signals = append(signals, Signal{JID: match[2], Fatal: match[1] == "9"})
		}
	}
	return signals
}

// MayQueue reports whether the job may wait on a minion for another state run to end. The argument queue asks for that,
// and so does the minion's setting state_queue. Recent releases keep such a job in a file, without a process, and
// saltutil.find_job misses it. The only sign of it is that the other run goes on.
func (l Load) MayQueue() bool { return isStateFunction(l.function()) }

// AsksToQueue reports whether the job's own arguments let it wait for another state run.
func (l Load) AsksToQueue() bool {
	queue, _ := l.received("queue", -1)
	return l.MayQueue() && value.Truthy(queue)
}

// BlocksQueue reports whether a job that saltutil.running lists keeps queued state runs waiting.
func BlocksQueue(process *value.Map) bool { return isStateFunction(process.Text("fun")) }

func isStateFunction(fun string) bool { return strings.HasPrefix(fun, "state.") }

// queued reports whether a result only says that the run has been queued. A minion holds that back, except among
// several functions and for a resource.
func (c call) queued() bool {
	m, _ := c.value.(*value.Map)
	return m.Get("queued") == true && m.Get("__no_return__") == true
}
