package contract

import (
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

func TestMatchTellsRightFromWrong(t *testing.T) {
	for _, c := range []struct{ pattern, right, wrong string }{
		{`2.0`, `2.0`, `2`},
		{`"salt/run/<jid>"`, `"salt/run/20270102031354587825"`, `"salt/run/20270102031354587825/ret"`},
		{`"a.<text>"`, `"a.b\nc"`, `"axb"`},
		{`"<int>"`, `3`, `3.5`},
		{`["<any>"]`, `[null]`, `[1, 2]`},
		{`{"a": 1}`, `{"a": 1}`, `{"a": 1, "b": 2}`},
		{`{"a": null, "<more>": true}`, `{"a": null, "b": 2}`, `{"b": 2}`},
		{`{"a": "<absent>", "<more>": true}`, `{"b": 2}`, `{"a": null}`},
		{`{"<one-of>": [{"a": 1}, 2]}`, `{"a": 1}`, `{"a": 2}`},
		{`{"<unordered>": ["<text>", "a"]}`, `["a", "b"]`, `["a", "b", "c"]`},
		{`{"<includes>": ["a", "a"]}`, `["a", "b", "a"]`, `["a", "b"]`},
	} {
		parse := func(text string) any {
			v, err := value.ParseJSON([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		if err := Match(parse(c.pattern), parse(c.right)); err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		}
		if Match(parse(c.pattern), parse(c.wrong)) == nil {
			t.Errorf("%s matches %s", c.pattern, c.wrong)
		}
	}
}
