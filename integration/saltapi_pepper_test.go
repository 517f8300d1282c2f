package integration_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// Debian's salt-pepper, which scripts/install-test-tools installs, names the type of a target expr_form.
func TestSaltPepper(t *testing.T) {
	l := lab.Shared(t)
	home := t.TempDir()
	pepper := func(user string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "salt-pepper", args...)
		cmd.Env = append(os.Environ(), "HOME="+home, "no_proxy=127.0.0.1",
			"SALTAPI_URL="+l.Gateway.URL, "SALTAPI_EAUTH=file", "SALTAPI_USER="+user, "SALTAPI_PASS="+user)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"web*", "test.echo", "hello"}, `{"return":[{"web1":"hello"}]}`},
		{[]string{"-G", "role:db", "test.ping"}, `{"return":[{"db1":true}]}`},
		{[]string{"-L", "web1,db1", "test.ping"}, `{"return":[{"db1":true,"web1":true}]}`},
		{[]string{"-C", "G@env:prod and not E@(web|db)", "test.ping"}, `{"return":[{"cache1":true}]}`},
		{[]string{"-N", "prod-db", "test.ping"}, `{"return":[{"db1":true}]}`},
		{[]string{"--batch", "1", "-L", "web1,db1", "test.ping"}, `{"return":[{"db1":true},{"web1":true}]}`},
		{[]string{"--run-uri", "db1", "test.ping"}, `{"return":[{"db1":true}]}`},
		{[]string{"--make-token", "db1", "test.ping"}, `{"return":[{"db1":true}]}`},
		{[]string{"--make-token", "--password", "unused", "web1", "test.ping"}, `{"return":[{"web1":true}]}`},
		{[]string{"--client", "runner", "test.arg", "a=1"}, `{"return":[{"args":[],"kwargs":{"a":"1"}}]}`},
		{[]string{"--client", "wheel", "key.finger", "match=db*"}, `"return":{"minions":{"db1":"`},
		{[]string{"--fail-if-incomplete", "db1", "test.echo", "polled"}, `"{db1:polled}""{Failed:[]}"`},
	} {
		out, err := pepper("admin", c.args...)
		if err != nil || !strings.Contains(strings.Join(strings.Fields(out), ""), c.want) {
			t.Errorf("salt-pepper %q: %v\n%s\nwant %s", c.args, err, out, c.want)
		}
	}
	if out, err := pepper("webops", "-G", "role:db", "test.ping"); err == nil || !strings.Contains(out, "Authentication denied") {
		t.Errorf("a target outside the ACL: %v\n%s", err, out)
	}
}
