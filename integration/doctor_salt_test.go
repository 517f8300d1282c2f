//go:build salt

package integration_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestDoctorOnTheProxyLink(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{Minions: lab.NoMinions, SaltAPI: true, MasterConfig: `fileserver_list_cache_time: 0
external_auth: {file: {^filename: $ROOT/users,
  admin: ['.*', '@runner', '@wheel', '@events'], viewer: ['@jobs'],
  webops: [{'@runner': [salt.cmd]}, '@events'],
  deaf: ['.*', '@runner', '@wheel']}}`})
	p.link = []string{
		"--upstream", p.APIURL, "--upstream-eauth=file", "--upstream-user=admin", "--upstream-password=admin",
	}
	p.finds("", "warning files .*extension does not answer to mend: .*saltgate extension install")
	_, err := extension.Install(p.Path("srv/salt"), false)
	lab.Check(t, err)
	_, err = p.SaltRun(t.Context(), "saltutil.sync_all")
	lab.Check(t, err)
	p.finds("")

	p.finds("--upstream-password=hunter2", "problem master .*refuses the login")
	p.finds("--upstream-user=viewer --upstream-password=viewer", "problem master .* to mend: .*give the account")
	p.finds("--upstream-user=webops --upstream-password=webops",
		"warning eauth .*webops lacks full rights",
		"warning job cache .*jobs.list_jobs", "problem files .* to mend: .*give the account")
	withoutEventsRight(t, p)
	p.finds("--upstream="+p.APIURL+"/elsewhere", "problem master .*404")
	lab.Check(t, p.Stop())
	p.finds("--master-timeout=3s", "problem master .* to mend: Start salt-api and salt-master")
}

// withoutEventsRight checks that doctor, /readyz and a refused job all name the right, where salt-api wants it.
func withoutEventsRight(t *testing.T, p *patient) {
	const account = "--upstream-user=deaf --upstream-password=deaf"
	lab.Check(t, p.WriteFile("users", "admin:admin\ndeaf:deaf\n"))
	// salt-api asks for the right from 3008.6 on.
	if salt := lab.Release(); salt.Series < 3008 || salt.Series == 3008 && salt.Patch < 6 {
		p.finds(account)
		return
	}
	p.finds(account, "problem master .*deaf, to hear the event bus.* to mend: .*'@events'")
	g, err := p.StartGateway(t.Context(), lab.GatewayOptions{Proxy: true, Unready: true, Args: strings.Fields(account)})
	lab.Check(t, err)
	defer g.Close()
	lab.Eventually(t, "/readyz to name the right", func() bool {
		return strings.Contains(string(g.Anonymous(t).Do("GET", "/readyz", "").Body), "'@events'")
	})
	refused := g.Login(t, "admin").Do("POST", "/api/v1/jobs", `{"kind": "runner", "fun": "test.arg"}`)
	wantProblem(t, refused, api.MasterUnavailable, "'@events'")
}
