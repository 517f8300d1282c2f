package normalize

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

func TestMinionEvents(t *testing.T) {
	for event, want := range map[string]string{
		`salt/key {"id": "a", "act": "delete"}`:                         "key a deleted",
		`salt/auth {"id": "a", "act": "pend"}`:                          "key a pending",
		`salt/auth {"id": "a", "act": "accept"}`:                        "minion a authenticated",
		`salt/auth {"id": "a", "act": "full"}`:                          "",
		`salt/presence/change {"new": ["a"], "lost": ["b"]}`:            "minion a connected, minion b lost",
		`minion/refresh/a {"Minion data cache refresh": "a"}`:           "minion a refreshed",
		`salt/minion/a/start {"id": "a", "cmd": "_minion_event"}`:       "minion a started",
		`salt/minion/b/start {"id": "a", "cmd": "_minion_event"}`:       "",
		`salt/key {"id": "a", "act": "accept", "cmd": "_minion_event"}`: "",
	} {
		tag, text, _ := strings.Cut(event, " ")
		data, _ := value.ParseJSON([]byte(text))
		var got []string
		for _, e := range MinionEvents(tag, data.(*value.Map)) {
			got = append(got, string(e.Type)+" "+*e.Minion+" "+string(e.Key)+string(e.Activity))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gives %q, want %q", event, got, want)
		}
	}
}
