package events

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// jobFields are what Salt calls the parts of a job. A map that has two of them is taken to describe one.
var jobFields = []string{"jid", "fun", "arg", "fun_args", "return", "ret"}

// mayShowJobs reports whether an event that is not among a job's own may still show what jobs ran or returned.
// It goes by form and not by a list of tags, so that it also holds for the events that a later Salt adds.
func mayShowJobs(tag string, data *value.Map) bool {
	if strings.HasPrefix(tag, "salt/netapi/") { // A webhook holds only what its sender chose to tell.
		return false
	}
	if strings.HasPrefix(tag, "salt/") && slices.ContainsFunc(strings.Split(tag, "/"), normalize.ValidJID) {
		return true
	}
	return describesJob(data)
}

// describesJob reports whether v, or a map at any depth in it, has two of jobFields.
func describesJob(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, describesJob)
	case *value.Map:
		found := 0
		for name := range v.Named() {
			if slices.Contains(jobFields, name) {
				found++
			}
		}
		return found >= 2 || slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return describesJob(e.Value) })
	}
	return false
}
