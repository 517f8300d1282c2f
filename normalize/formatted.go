package normalize

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// What the jobs runner writes for a field that a load lacks.
const (
	noFunction = "unknown-function"
	noTarget   = "unknown-target"
	noTgtType  = "list"
	noUser     = "root"
)

// StoredFromDetail takes apart an answer of jobs.list_job, or the one entry of jobs.print_job.
// It gives false for the answer to a jid that the cache lacks.
func StoredFromDetail(jid string, detail *value.Map) (Stored, bool) {
	s := Stored{JID: jid, Returns: detail.Map("Result")}
	if !detail.Has("Error") {
		s.Loads = []any{detail}
	}
	return s, s.Loads != nil || s.Returns.Len() > 0
}

// ListedJobs reads what get_jids gave: a map by jid, a list of bare ids, or a list of entries that name
// their jid, any of them perhaps as JSON text. It maps each id to its load, or to nil if there is none.
// It gives false for anything else, such as an error's text.
func ListedJobs(listing any) (loads map[string]any, skipped int, ok bool) {
	if text, isText := listing.(string); isText {
		listing, _ = value.ParsePythonJSON([]byte(text))
	}
	loads = map[string]any{}
	switch listing := listing.(type) {
	case *value.Map:
		for jid, load := range listing.All() {
			loads[value.Str(jid)] = load
		}
	case []any:
		for _, item := range listing {
			entry, isMap := fromJSONText(item).(*value.Map)
			if !isMap {
				loads[value.Str(item)] = nil
			} else if jid := first(entry, "JID", "jid"); jid != nil {
				loads[value.Str(jid)] = entry
			} else {
				skipped++
			}
		}
	default:
		return nil, 0, false
	}
	return loads, skipped, true
}

// unformat turns a load as the jobs runner formats it back into Salt's own form, without the placeholders.
func unformat(m, returns *value.Map) *value.Map {
	if !m.Has("Function") {
		return m
	}
	load := value.NewMap("Minions", m.Get("Minions"), "metadata", m.Get("Metadata"))
	if fun := m.Get("Function"); fun != noFunction {
		load.Set("fun", fun)
	}
	if tgt := m.Get("Target"); tgt != nil && tgt != noTarget {
		load.Set("tgt", tgt)
		load.Set("tgt_type", first(m, "Target-type", "Target-Type"))
		load.Set("arg", m.Get("Arguments"))
	} else {
		// A return took the load's place, and the runner does not look for its fun_args.
		load.Set("cmd", "_return")
		if len(m.List("Arguments")) > 0 {
			load.Set("arg", m.Get("Arguments"))
		}
	}
	// Only salt-call, a schedule or a return in the load's place leaves a load without a user.
	// A whole return then tells the user, if there is one.
	placeholder := load.Has("cmd") && slices.ContainsFunc(returns.Entries(), isWhole) ||
		m.Get("Target-type") == "glob" && mayLackUser(returns.Map(m.Text("Target")))
	if m.Get("User") != noUser || !placeholder {
		load.Set("user", m.Get("User"))
	}
	return load
}

// mayLackUser reports whether the return of a job's only target could be from salt-call, which sends
// no success flag, or is from a minion's schedule. Neither has a user.
func mayLackUser(ret *value.Map) bool {
	return ret != nil && !ret.Has("user") && (ret.Has("schedule") || !ret.Has("success"))
}

func isWhole(e value.Entry) bool {
	ret, _ := e.Value.(*value.Map)
	return ret.Has("jid")
}
