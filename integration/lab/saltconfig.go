package lab

import (
	"errors"
	"fmt"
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
    admin: ['.*', '@runner', '@wheel', '@jobs']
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

func (s *salt) writeConfig() error {
	account, err := user.Current()
	if err != nil {
		return err
	}
	m := s.master
	errs := []error{
		m.WriteFile("master/master", fmt.Sprintf(masterConfig, account.Username, s.publishPort, s.requestPort, s.apiPort)),
	}
	if _, own := s.opts.Files["users"]; !own {
		errs = append(errs, m.WriteFile("users", "admin:admin\nwebops:webops\nviewer:viewer\n"))
	}
	for _, minion := range s.opts.fleet() {
		config := fmt.Sprintf(minionConfig, minion.id, minion.role, minion.env, account.Username, s.publishPort, s.requestPort)
		errs = append(errs,
			m.WriteFile(minion.id+"/minion", config),
			m.WriteFile(minion.id+"/minion.d/lab.conf", s.opts.MinionConfig))
	}
	return errors.Join(errs...)
}
