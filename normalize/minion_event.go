package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// keyActions holds the words of salt/key, and those that salt/auth has for a key that is not let in.
var keyActions = map[string]api.KeyAction{
	"salt/key accept": api.KeyWasAccepted, "salt/key reject": api.KeyWasRejected, "salt/key delete": api.KeyWasDeleted,
	"salt/auth pend": api.KeyWasOffered, "salt/auth reject": api.KeyWasRejected, "salt/auth denied": api.KeyWasDenied,
}

// MinionEvents gives what an event of the master's bus says about keys and minions.
func MinionEvents(tag string, data *value.Map) (found []api.Event) {
	id := data.Text("id")
	did := func(activity api.MinionActivity, ids ...string) {
		for _, id := range ids {
			found = append(found, api.Event{Type: api.EventMinion, Minion: &id, Activity: activity})
		}
	}
	switch {
	case firedByMinion(data): // The master has checked the id. The tag is the minion's to choose.
		if tag == "salt/minion/"+id+"/start" {
			did(api.MinionStarted, id)
		}
	case tag == "salt/auth" && data.Text("act") == "accept":
		did(api.MinionAuthenticated, id)
	case tag == "salt/auth", tag == "salt/key":
		if action, ok := keyActions[tag+" "+data.Text("act")]; ok {
			found = append(found, api.Event{Type: api.EventKey, Minion: &id, Key: action})
		}
	case tag == "salt/presence/change":
		did(api.MinionConnected, value.Strings(data.Get("new"))...)
		did(api.MinionLost, value.Strings(data.Get("lost"))...)
	case data.Has("Minion data cache refresh"):
		did(api.MinionRefreshed, data.Text("Minion data cache refresh"))
	}
	return found
}

// jobTagPrefixes come before the jid in the tags of a job's events.
var jobTagPrefixes = []string{"salt/job/", "salt/run/", "salt/wheel/", "salt/batch/"}

// EventJob reports whether a tag is that of a job's event, also of one that a syndic has passed on.
// The jid is "" if the tag has none that is valid, as whoever publishes a job can choose any text for it.
func EventJob(tag string) (jid string, ok bool) {
	for strings.HasPrefix(tag, "syndic/") {
		_, tag, _ = strings.Cut(strings.TrimPrefix(tag, "syndic/"), "/")
	}
	if ValidJID(tag) {
		return tag, true
	}
	for _, prefix := range jobTagPrefixes {
		rest, found := strings.CutPrefix(tag, prefix)
		if !found {
			continue
		}
		jid, _, _ = strings.Cut(rest, "/")
		if !ValidJID(jid) {
			return "", true
		}
		return jid, true
	}
	return "", false
}

// EventJID gives the jid of the job that a tag belongs to, or "".
func EventJID(tag string) string {
	jid, _ := EventJob(tag)
	return jid
}
