package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// salt runs the daemons of an installed Salt.
type salt struct {
	master  *Master
	withAPI bool
	ports   ports

	mu sync.Mutex
	// processes holds the last run of "master", "api" and each minion.
	processes map[string]*servertest.Process
}

func (s *salt) start(ctx context.Context) error {
	if err := s.launchMaster(ctx); err != nil {
		return err
	}
	if s.withAPI {
		if err := s.launch("api", "salt-api", s.master.ConfigDir); err != nil {
			return err
		}
		s.master.APIURL, s.master.APIPID = "http://"+servertest.Loopback(s.ports.api), s.process("api").PID()
	}
	if err := s.startMinions(ctx, s.master.Minions...); err != nil {
		return err
	}
	if len(s.master.Minions) == 0 {
		if err := s.awaitWorkers(ctx); err != nil {
			return err
		}
	}
	if !s.withAPI {
		return nil
	}
	listening := func() bool { return servertest.Accepts(servertest.Loopback(s.ports.api)) }
	return s.process("api").Await(ctx, "salt-api", listening)
}

func (s *salt) launch(name, program, configDir string) error {
	// Salt refuses to start while a killed daemon is still in the process table.
	for _, prefix := range []string{"", "process_responsibility_"} {
		if err := os.RemoveAll(filepath.Join(configDir, "var/run", prefix+program+".pid")); err != nil {
			return err
		}
	}
	folder := s.master.programs
	if program == "salt-minion" {
		folder = s.master.minionPrograms
	}
	cmd := exec.Command(folder.Program(program), "-c", configDir)
	p, err := servertest.StartProcess(s.master.Path(name+".log"), cmd)
	if err != nil {
		return fmt.Errorf("starting %s: %w", program, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes[name] = p
	return nil
}

func (s *salt) process(name string) *servertest.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.processes[name]
}

func (s *salt) launchMaster(ctx context.Context) error {
	if err := s.launch("master", "salt-master", s.master.ConfigDir); err != nil {
		return err
	}
	listening := func() bool { return servertest.Accepts(servertest.Loopback(s.ports.request)) }
	return s.process("master").Await(ctx, "salt-master", listening)
}

// pingMaster uses Salt's own client, so that it works on every transport.
const pingMaster = `
import sys, salt.channel.client, salt.config
opts = salt.config.client_config(sys.argv[1] + "/master")
with salt.channel.client.ReqChannel.factory(opts, crypt="clear", master_uri=sys.argv[2]) as channel:
    channel.send({"cmd": "ping"}, timeout=60)
`

// awaitWorkers waits for an answer, which comes seconds after the port opens.
func (s *salt) awaitWorkers(ctx context.Context) error {
	_, err := s.master.Python(ctx, pingMaster, s.master.ConfigDir, "tcp://"+servertest.Loopback(s.ports.request))
	return err
}

func (s *salt) startMinions(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		if err := s.launch(id, "salt-minion", s.master.Path(id)); err != nil {
			return err
		}
	}
	for _, id := range ids {
		p := s.process(id)
		ready := func() bool { return strings.Contains(p.Output(), minionReady) }
		if err := p.Await(ctx, "minion "+id, ready); err != nil {
			return err
		}
	}
	return nil
}

func (s *salt) stopMaster() error {
	s.process("master").Stop()
	return nil
}

func (s *salt) startMaster(ctx context.Context) error {
	if err := s.launchMaster(ctx); err != nil {
		return err
	}
	if err := s.awaitWorkers(ctx); err != nil {
		return err
	}
	running := slices.DeleteFunc(slices.Clone(s.master.Minions), func(id string) bool {
		return !s.process(id).Running()
	})
	if len(running) == 0 {
		return nil
	}
	// A minion learns the master's new session key only when a job fails to decrypt.
	return s.process("master").Await(ctx, "the minions to reconnect", func() bool {
		_, err := s.master.Command(ctx, "salt", "--timeout=3", "-L", strings.Join(running, ","), "test.ping")
		return err == nil
	})
}

func (s *salt) stopMinion(id string) error {
	if !slices.Contains(s.master.Minions, id) {
		return fmt.Errorf("the lab has no minion %q", id)
	}
	s.process(id).Kill()
	return nil
}

func (s *salt) startMinion(ctx context.Context, id string) error { return s.startMinions(ctx, id) }

func (s *salt) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.processes {
		p.Kill()
	}
}
