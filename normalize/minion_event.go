package normalize

import (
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
	addActivity := func(activity api.MinionActivity, ids ...string) {
		for _, id := range ids {
			found = append(found, api.Event{Type: api.EventMinion, Minion: &id, Activity: activity})
		}
	}
	switch {
	case firedByMinion(data): // The master has checked the id. The tag is the minion's to choose.
		if tag == "salt/minion/"+id+"/start" {
			addActivity(api.MinionStarted, id)
		}
	case tag == "salt/auth" && data.Text("act") == "accept":
		addActivity(api.MinionAuthenticated, id)
	case tag == "salt/auth", tag == "salt/key":
		if action, ok := keyActions[tag+" "+data.Text("act")]; ok {
			found = append(found, api.Event{Type: api.EventKey, Minion: &id, Key: action})
		}
	case tag == "salt/presence/change":
		addActivity(api.MinionConnected, value.Strings(data.Get("new"))...)
		addActivity(api.MinionLost, value.Strings(data.Get("lost"))...)
	case data.Has("Minion data cache refresh"):
		addActivity(api.MinionRefreshed, data.Text("Minion data cache refresh"))
	}
	return found
}
