package demo

import (
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/normalize/value"
)

// episode is one thing that happens: a change to a file, a minion going silent, or a job.
type episode struct {
	// when is the fraction of the week that has passed.
	when   float64
	edit   *edit
	unplug string
	// job is a runner if it has no target, and a salt-call if onMinion is set.
	job      sim.Job
	onMinion string
	// children counts the jobs that a runner starts.
	children int
	// quick says that the job changes nothing, so that it can be played beside others.
	quick bool
}

// edit is a change to a file. The embedded files hold the text after it.
type edit struct{ path, before, after string }

// size is the number of jobs that the episode leaves.
func (e episode) size() int {
	if e.job.Fun == "" {
		return 0
	}
	return 1 + e.children
}

func ticket(id string) *value.Map { return value.NewMap("ticket", id) }

var story = []episode{
	{when: 0, job: sim.Job{Tgt: "*", Fun: "state.apply"}},
	{when: 0.30, job: sim.Job{Tgt: "*", Fun: "grains.item", Arg: []any{"osfinger", "kernelrelease"}, User: "admin"}},
	{when: 0.45, job: sim.Job{Tgt: "db*", Fun: "state.apply", Arg: []any{"monitoring.alerts"}, User: "admin"}},
	{when: 0.60, edit: &edit{"salt/nginx/files/nginx.conf", "worker_connections 1024", "worker_connections 4096"}},
	{
		when: 0.601,
		job: sim.Job{
			Tgt: "web*", Fun: "state.apply", Arg: []any{"nginx", "test=True"}, User: "admin",
			Metadata: ticket("OPS-1182"),
		},
	},
	{
		when: 0.602,
		job:  sim.Job{Tgt: "web*", Fun: "state.apply", Arg: []any{"nginx"}, User: "admin", Metadata: ticket("OPS-1182")},
	},
	{when: 0.65, unplug: unplugged},
	{when: 0.75, job: sim.Job{Fun: "state.apply", Arg: []any{"postgres"}}, onMinion: "db1"},
	{when: 0.86, job: sim.Job{Tgt: "*", Fun: "test.ping", User: "admin"}},
	{when: 0.861, job: sim.Job{Fun: "manage.down", User: "admin"}, children: 1},
	{when: 0.90, edit: &edit{"pillar/site.sls", "2.13.2", "2.14.0"}},
	{when: 0.9001, job: sim.Job{Fun: "state.orchestrate", Arg: []any{"orch.deploy"}, User: "admin"}, children: 3},
	{when: 0.95, job: sim.Job{Tgt: "*", Fun: "state.apply"}},
	{
		when: 0.97,
		job: sim.Job{
			Tgt: "prod-db", TgtType: "nodegroup", Fun: "cmd.run", Arg: []any{"pg_isreddy", "python_shell=True"},
			User: "admin",
		},
	},
	{when: 0.998, edit: &edit{"salt/ssh/files/sshd_config", "MaxAuthTries 6", "MaxAuthTries 3"}},
	{
		when: 1,
		job: sim.Job{
			Tgt: "env:staging", TgtType: "grain", Fun: "state.apply", Arg: []any{"test=True"}, User: "admin",
			Metadata: ticket("SEC-77"),
		},
	},
}

// chores are the routine jobs, without their targets.
var chores = []sim.Job{
	{Fun: "test.ping"},
	{Fun: "test.ping", User: "webops"},
	{Fun: "test.version", User: "admin"},
	{Fun: "grains.get", Arg: []any{"osrelease"}, User: "webops"},
	{Fun: "cmd.run", Arg: []any{"uname -r"}, User: "admin"},
	{Fun: "saltutil.refresh_pillar"},
	{Fun: "state.apply"},
	{Fun: "state.apply", Arg: []any{"common"}, User: "admin"},
}

// quickChores fill a long history, each on one minion.
var quickChores = []sim.Job{
	{Fun: "test.ping"},
	{Fun: "test.version"},
	{Fun: "grains.get", Arg: []any{"kernelrelease"}},
	{Fun: "pillar.get", Arg: []any{"shop:release"}},
}
