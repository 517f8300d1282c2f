package normalize_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Any minion can put any event on the bus.
func FuzzEvent(f *testing.F) {
	const at = "20270102030405000006"
	f.Add("salt/job/"+at+"/new",
		`{"jid": "`+at+`", "fun": "state.apply", "arg": [{"__kwarg__": true, "pillar": {}}], "tgt": ["a"], `+
			`"minions": ["a"]}`)
	f.Add("salt/job/"+at+"/ret/a", `{"jid": "`+at+`", "id": "a", "fun": "state.apply", "retcode": 2,
		"_stamp": "2027-01-02T03:04:05",
		"return": {"a_|-b_|-c_|-d": {"result": false, "duration": NaN, "__run_num__": 0, "changes": {}}}}`)
	f.Add("salt/run/"+at+"/ret",
		`{"jid": "`+at+`", "fun": "runner.state.orch", "success": true, "return": {"data": {"m": {}}}}`)
	f.Add("salt/presence/change", `{"new": ["a"], "lost": [1]}`)
	f.Fuzz(func(t *testing.T, tag, text string) {
		parsed, _ := value.ParsePythonJSON([]byte(text))
		data, ok := parsed.(*value.Map)
		if !ok {
			return
		}
		before := value.Repr(data)
		shown := []any{normalize.MinionEvents(tag, data), value.JSON(normalize.ScrubEvent(tag, data))}
		if record, ok := normalize.FromEvent(tag, data); ok {
			shown = append(shown, record.Load.Job())
			for _, ret := range record.Returns {
				shown = append(shown, normalize.Describe(record.Load, ret))
			}
		}
		if _, err := json.Marshal(shown); err != nil {
			t.Errorf("the event cannot be shown: %v", err)
		}
		if value.Repr(data) != before {
			t.Error("the event, which listeners share, was changed")
		}
	})
}

func FuzzJID(f *testing.F) {
	f.Add("20270102030405000006_41")
	f.Fuzz(func(t *testing.T, text string) {
		at, ok := normalize.JIDTime(text)
		if ok && (!strings.HasPrefix(text, normalize.JIDAt(at)) || strings.ContainsAny(text, "/. ")) {
			t.Errorf("%q passes as the jid of %v", text, at)
		}
	})
}

func FuzzIndexedRecord(f *testing.F) {
	f.Add(normalize.Load{JID: "1", Fun: []string{"a"}, Arg: []any{1}, Tgt: "*"}.Pack())
	f.Add(normalize.Return{Minion: "a", Value: true}.Pack())
	f.Fuzz(func(t *testing.T, packed []byte) {
		if load, err := normalize.UnpackLoad(packed); err == nil {
			if again, err := normalize.UnpackLoad(load.Pack()); err != nil || again.JID != load.JID {
				t.Errorf("a load does not survive storage: %v", err)
			}
		}
		if ret, err := normalize.UnpackReturn(packed); err == nil {
			if again, err := normalize.UnpackReturn(ret.Pack()); err != nil || again.Minion != ret.Minion {
				t.Errorf("a return does not survive storage: %v", err)
			}
		}
	})
}
