package integration_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestArgumentsAreCheckedAgainstSaltsSignatures(t *testing.T) {
	l := lab.Shared(t)
	for _, c := range []struct{ user, request, want string }{
		{"admin", `"fun": "state.apply", "words": ["nginx", "test=True", "pillar={a: 1}"]`, ""},
		{"admin", `"fun": "cmd.run", "words": ["ls", "python_shell=True"]`, ""},
		{"admin", `"fun": "state.apply", "words": ["nginx", "tset=True"]`, "unknown_keyword [test=True]"},
		{"admin", `"fun": "test.sleep", "words": ["lenght=5"]`, "unknown_keyword [length=5]"},
		{"admin", `"fun": "test.sleep", "words": []`, "missing_argument []"},
		{"admin", `"fun": "state.appl", "words": []`, "unknown_function [state.apply]"},
		{"admin", `"fun": "testping", "words": [], "minion": "web1"`, "unknown_function [test.ping]"},
		{"admin", `"fun": "no.such", "words": [], "minion": "db1"`, "unknown_function []"},
		{"admin", `"kind": "runner", "fun": "manage.up", "words": ["tgt_typ=glob"]`,
			"read_only unknown_keyword [tgt_type=glob]"},
		{"admin", `"kind": "wheel", "fun": "key.delete", "words": ["match=lb*"]`, ""},
		{"admin", `"kind": "wheel", "fun": "key.list_all", "words": []`, "read_only"},
		{"webops", `"fun": "state.appl", "words": []`, "forbidden unknown_function []"},
		{"viewer", `"kind": "runner", "fun": "state.orchestrate", "words": ["x"]`, "forbidden unknown_function []"},
	} {
		who := l.Login(t, c.user)
		var read api.Arguments
		lab.Eventually(t, "Salt's list of functions", func() bool {
			read = decode[api.Arguments](t, who.Do(http.MethodPost, "/api/v1/arguments/preview", "{"+c.request+"}"))
			return read.Complete
		})
		var got []string
		if !read.Allowed {
			got = append(got, "forbidden")
		}
		if read.ReadOnly {
			got = append(got, "read_only")
		}
		for _, warning := range read.Warnings {
			got = append(got, fmt.Sprint(warning.Code, " ", warning.Fix))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s of %s gives %q, want %q", c.request, c.user, got, c.want)
		}
	}
}
