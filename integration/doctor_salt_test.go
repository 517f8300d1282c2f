//go:build salt

package integration_test

import (
	"testing"

	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestDoctorOnTheProxyLink(t *testing.T) {
	p := newPatient(t, lab.Options{Minions: lab.NoMinions, SaltAPI: true, MasterConfig: `fileserver_list_cache_time: 0
external_auth: {file: {^filename: $ROOT/users,
  admin: ['.*', '@runner', '@wheel'], webops: ['@wheel'], viewer: ['@jobs']}}`})
	p.link = []string{"--upstream", p.APIURL, "--upstream-eauth=file", "--upstream-user=admin", "--upstream-password=admin"}
	p.finds("", "warning files .*extension does not answer to mend: .*saltgate extension install")
	_, err := extension.Install(p.Path("srv/salt"), false)
	lab.Check(t, err)
	_, err = p.SaltRun(t.Context(), "saltutil.sync_all")
	lab.Check(t, err)
	p.finds("")

	p.finds("--upstream-password=hunter2", "problem master .*refuses the login")
	p.finds("--upstream-user=viewer --upstream-password=viewer", "problem master .* to mend: .*give the account")
	p.finds("--upstream-user=webops --upstream-password=webops",
		"problem master .*cannot run a runner.* to mend: .*give the account", "warning eauth .*webops lacks full rights",
		"problem job cache .* to mend: .*give the account", "problem files .* to mend: .*give the account")
	p.finds("--upstream="+p.APIURL+"/elsewhere", "problem master .*404")
	lab.Check(t, p.Stop())
	p.finds("--master-timeout=3s", "problem master .* to mend: Start salt-api and salt-master")
}
