package normalize_test

import (
	"encoding/json"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestWhatAMinionTellsOfItselfHoldsNoSecret(t *testing.T) {
	read := func(text string) any {
		v, err := value.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	mine := value.AsMap(read(`{"key": {"__saltmine_acl__": 1, "__data__": "k", "allow_tgt": "db*"}, "ip": ["::1"]}`))
	running, _ := read(`[{"jid": "20270102015759174516", "fun": "state.apply", "pid": 7, "user": "ann",
		"arg": ["web", {"pillar": {"a": 1}, "password": "p", "__kwarg__": true}]}, "junk"]`).([]any)
	schedule := value.AsMap(read(`{"enabled": false, "skip_during_range": {"start": 1},
		"a": {"function": "state.apply", "kwargs": {"pillar": {"a": 1}}}}`))
	beacons := value.AsMap(read(`{"bot": [{"token": "t"}, {"enabled": false}]}`))
	for _, c := range []struct {
		got  any
		want string
	}{
		{
			normalize.Mine(mine, false),
			`{"items":[{"name":"ip","value":["::1"],"withheld":false},{"name":"key","value":null,"withheld":true}]}`,
		},
		{normalize.Mine(mine, true).Items[1], `{"name":"key","value":"k","withheld":false}`},
		{
			normalize.Schedules(nil, schedule),
			`{"enabled":false,"items":[{"name":"a","fun":"state.apply","enabled":true,"in_pillar":false,` +
				`"settings":{"kwargs":{"pillar":"********"}}}]}`,
		},
		{
			normalize.Beacons(beacons, nil),
			`{"enabled":true,"items":[{"name":"bot","enabled":false,"in_pillar":true,"settings":{"token":"********"}}]}`,
		},
		{
			normalize.RunningJobs(running),
			`{"items":[{"jid":"20270102015759174516","fun":"state.apply","arg":["web"],` +
				`"kwarg":{"pillar":"********","password":"********"},"user":"ann","schedule":null,"pid":7}]}`,
		},
	} {
		if text, _ := json.Marshal(c.got); string(text) != c.want {
			t.Errorf("got  %s\nwant %s", text, c.want)
		}
	}
}
