package lab

import (
	"errors"
	"fmt"
	"os"
	"os/user"
)

const masterConfig = `root_dir: $ROOT/master
user: %s
id: lab-master
interface: 127.0.0.1
publish_port: %d
ret_port: %d
auto_accept: True
enable_fqdns_grains: False
file_roots: {base: [$ROOT/srv/salt]}
pillar_roots: {base: [$ROOT/srv/pillar]}
nodegroups: {webs: 'web*', prod-db: 'G@role:db and G@env:prod'}
netapi_enable_clients: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: True}
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs', '@events']
    webops: [{'web*': ['test.*', 'grains.*']}]
    viewer: ['@jobs']
`

// The short delays let a minion find a restarted master quickly. The log level
// makes it print minionReady.
const minionConfig = `root_dir: $ROOT/%[1]s
id: %[1]s
grains: {role: %[2]s, env: %[3]s}
user: %[4]s
master: 127.0.0.1
publish_port: %[5]d
master_port: %[6]d
enable_fqdns_grains: False
acceptance_wait_time: 1
random_reauth_delay: 1
recon_default: 200
recon_max: 500
log_level: info
log_level_logfile: quiet
`

const minionReady = "Minion is ready to receive requests!"

type ports struct{ publish, request, api int }

// layOut writes the lab's folder. The simulator reads the same files as Salt.
func (m *Master) layOut(opts Options, ports ports) error {
	account, err := user.Current()
	if err != nil {
		return err
	}
	errs := []error{
		os.MkdirAll(m.Path("srv/salt"), 0o750),
		os.MkdirAll(m.Path("srv/pillar"), 0o750),
		m.WriteFile("users", "admin:admin\nwebops:webops\nviewer:viewer\n"),
		m.WriteFile("master/master",
			fmt.Sprintf(masterConfig, account.Username, ports.publish, ports.request, ports.api)),
		m.Configure(opts.MasterConfig),
	}
	if opts.SaltAPI || !RealSalt() { // The proxy link needs it. On the simulator its upstream is another saltgate.
		errs = append(errs, m.WriteFile("master/master.d/api.conf", "request_channel_tries: 1"))
	}
	for _, minion := range opts.fleet() {
		config := fmt.Sprintf(minionConfig, minion.ID, minion.Grains.Text("role"), minion.Grains.Text("env"),
			account.Username, ports.publish, ports.request)
		errs = append(errs,
			m.WriteFile(minion.ID+"/minion", config),
			m.WriteFile(minion.ID+"/minion.d/lab.conf", opts.MinionConfig))
	}
	for path, content := range opts.Files {
		errs = append(errs, m.WriteFile(path, content))
	}
	if opts.Prepare != nil {
		errs = append(errs, opts.Prepare(m))
	}
	return errors.Join(errs...)
}
