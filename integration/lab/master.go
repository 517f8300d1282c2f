package lab

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

// Master is a running master with its fleet, real or simulated.
type Master struct {
	// Root is the lab's folder.
	Root string
	// ConfigDir holds the master's configuration, and is its root_dir.
	ConfigDir string
	// Minions holds the fleet's ids in the order web1, db1, cache1, web2.
	Minions []string
	// APIURL is salt-api's address, if Options.SaltAPI asked for it.
	APIURL string
	// APIPID is the id of salt-api's first process, which leads its group.
	APIPID int
	// Sim is the simulator, for the faults that only it can cause. It is nil on
	// real Salt.
	Sim *sim.Master

	daemons daemons
	// programs is the master's Salt, and minionPrograms that of its minions.
	programs, minionPrograms salttest.Folder
	remove                   func()
}

// daemons is what real Salt and the simulator each provide. A start returns
// once a job can be run on what was started.
type daemons interface {
	start(ctx context.Context) error
	stopMaster() error
	startMaster(ctx context.Context) error
	stopMinion(id string) error
	startMinion(ctx context.Context, id string) error
	close()
}

// StartMaster starts a master and waits for its minions. The context bounds the
// start only; the master runs until Close.
func StartMaster(ctx context.Context, opts Options) (*Master, error) {
	root, remove, err := servertest.TempDir()
	if err != nil {
		return nil, err
	}
	m := &Master{Root: root, ConfigDir: filepath.Join(root, "master"), remove: remove}
	m.programs = salttest.Installed(opts.Release)
	m.minionPrograms = salttest.Installed(cmp.Or(opts.MinionRelease, opts.Release))
	for _, minion := range opts.fleet() {
		m.Minions = append(m.Minions, minion.ID)
	}
	ports := ports{FreePort(), FreePort(), FreePort()}
	m.daemons = simulator{m, opts}
	if RealSalt() && !opts.Simulator {
		m.daemons = &salt{master: m, withAPI: opts.SaltAPI, ports: ports, processes: map[string]*servertest.Process{}}
	}
	if err = m.layOut(opts, ports); err == nil {
		err = m.daemons.start(ctx)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close ends every process of the master and its fleet, and removes the folder.
func (m *Master) Close() {
	m.daemons.close()
	m.remove()
}

// Path returns the absolute form of a path inside the lab's folder.
func (m *Master) Path(path string) string { return filepath.Join(m.Root, path) }

// WriteFile writes a file inside the lab's folder, with any missing parents.
// $ROOT in the content stands for that folder.
func (m *Master) WriteFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(m.Path(path)), 0o750); err != nil {
		return err
	}
	return os.WriteFile(m.Path(path), []byte(m.expand(content)), 0o600)
}

func (m *Master) expand(text string) string { return strings.ReplaceAll(text, "$ROOT", m.Root) }

// Configure replaces Options.MasterConfig. Salt reads it at its next start.
func (m *Master) Configure(yaml string) error {
	return m.WriteFile("master/master.d/lab.conf", yaml)
}

// Stop ends the master. Its minions and salt-api keep running.
func (m *Master) Stop() error { return m.daemons.stopMaster() }

// Restart stops the master if it runs, starts it, and waits until the running
// minions answer again. On real Salt that leaves test.ping jobs in the history.
func (m *Master) Restart(ctx context.Context) error {
	if err := m.Stop(); err != nil {
		return err
	}
	return m.daemons.startMaster(ctx)
}

// StopMinion silences a minion. Its key and cached data stay on the master.
func (m *Master) StopMinion(id string) error { return m.daemons.stopMinion(id) }

// RestartMinion stops a minion if it runs, starts it, and waits for it.
func (m *Master) RestartMinion(ctx context.Context, id string) error {
	if err := m.StopMinion(id); err != nil {
		return err
	}
	return m.daemons.startMinion(ctx, id)
}

// Log returns the output of a real Salt daemon: "master", "api" or a minion id.
func (m *Master) Log(daemon string) string { return servertest.ReadText(m.Path(daemon + ".log")) }
