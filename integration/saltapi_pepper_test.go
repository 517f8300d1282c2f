package integration_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestClientOfPepperAsACommand(t *testing.T) {
	l, home, program := lab.Shared(t), t.TempDir(), installedClient(t, "python/bin/pepper")
	// pepper gives what the command printed, without white space.
	pepper := func(user string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), "HOME="+home, "no_proxy=127.0.0.1",
			"SALTAPI_URL="+l.Gateway.URL, "SALTAPI_EAUTH=file", "SALTAPI_USER="+user, "SALTAPI_PASS="+user)
		printed, err := cmd.CombinedOutput()
		return strings.Join(strings.Fields(string(printed)), ""), err
	}
	// The command asks for full returns.
	returned := func(minion, value string) string {
		return `"` + minion + `":\{("jid":"\d+",)?"ret":` + value + `,"retcode":0\}`
	}
	only := func(minion string) string { return `^\{"return":\[\{` + returned(minion, "true") + `\}\]\}$` }

	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"web*", "test.echo", "hello"}, returned("web1", `"hello"`)},
		{[]string{"-G", "role:db", "test.ping"}, only("db1")},
		{[]string{"-L", "web1,db1", "test.ping"}, returned("db1", "true") + "," + returned("web1", "true")},
		{[]string{"-C", "G@env:prod and not E@(web|db)", "test.ping"}, only("cache1")},
		{[]string{"-N", "prod-db", "test.ping"}, only("db1")},
		{
			[]string{"--batch", "1", "-L", "web1,db1", "test.ping"},
			`^\{"return":\[\{"db1":[^]]+\},\{"web1":[^]]+\}\]\}$`,
		},
		{[]string{"--run-uri", "db1", "test.ping"}, only("db1")},
		{[]string{"--make-token", "db1", "test.ping"}, only("db1")},
		{[]string{"--make-token", "--password", "unused", "web1", "test.ping"}, only("web1")},
		{[]string{"--json", `[{"client": "local", "tgt": "db1", "fun": "test.ping"}]`}, only("db1")},
		{[]string{"--client", "local_async", "db1", "test.ping"}, `"jid":"\d{20}","minions":\["db1"\]`},
		{[]string{"--client", "runner", "test.arg", "a=1"}, `"return":\{"args":\[\],"kwargs":\{"a":1\}\}`},
		{[]string{"--client", "wheel", "key.finger", "match=db*"}, `"return":\{"minions":\{"db1":"`},
		{[]string{"--fail-if-incomplete", "db1", "test.echo", "polled"}, `^\[\{"db1":"polled"\}\]$`},
	} {
		printed, err := pepper("admin", c.args...)
		if err != nil || !regexp.MustCompile(c.want).MatchString(printed) {
			t.Errorf("pepper %q: %v\n%s\nwant %s", c.args, err, printed, c.want)
		}
	}

	printed, err := pepper("webops", "-G", "role:db", "test.ping")
	if err == nil || !strings.Contains(printed, "Authenticationdenied") {
		t.Errorf("a target outside the ACL: %v\n%s", err, printed)
	}
}

func TestClientOfPepperAsALibrary(t *testing.T) {
	takeTour(t, "clients", installedClient(t, "python/bin/python"), "tour_pepper.py", lab.Shared(t).Gateway.URL)
}
