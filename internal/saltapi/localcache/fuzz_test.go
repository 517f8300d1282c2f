package localcache

import (
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzSearch(f *testing.F) {
	f.Add(`{"search_function": "test.*, [!a-", "search_target": ["web?"], "search_metadata": {"a": 1}, "start_time": ` +
		`"2027, Jan 2 03:04"}`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := value.ParseJSON([]byte(text))
		args, _ := parsed.(*value.Map)
		s, ok := parseSearch(args, "search_")
		if ok && s.first != "" && !normalize.ValidJID(s.first) {
			t.Errorf("the search starts at %q, which is no jid", s.first)
		}
		s.matches(&entry{jid: "20270102030405000006", functions: []string{"test.ping"}, targets: []string{"web1"}})
	})
}
