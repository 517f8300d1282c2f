package lab

import (
	"syscall"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// Stall freezes the master until Resume or Crash. Its sockets stay open, and it carries out nothing.
func (m *Master) Stall() error {
	if m.Sim != nil {
		m.Sim.Stall()
		return nil
	}
	return syscall.Kill(-m.daemon().PID(), syscall.SIGSTOP)
}

// Resume lets a stalled master go on, with the requests that it has taken meanwhile.
func (m *Master) Resume() error {
	if m.Sim != nil {
		m.Sim.Resume()
		return nil
	}
	return syscall.Kill(-m.daemon().PID(), syscall.SIGCONT)
}

// Crash ends the master without letting it tidy up or answer.
func (m *Master) Crash() {
	if m.Sim != nil {
		m.Sim.Stop()
	} else {
		m.daemon().Kill()
	}
}

// daemon is real Salt's master.
func (m *Master) daemon() *servertest.Process {
	daemons, _ := m.daemons.(*salt)
	return daemons.process("master")
}
