package lab

import (
	"syscall"
	"testing"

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

// StallMinion freezes a minion until resume is called. It then runs the jobs that were sent to it meanwhile.
func (m *Master) StallMinion(t testing.TB, id string) (resume func()) {
	t.Helper()
	if m.Sim == nil {
		daemons, _ := m.daemons.(*salt)
		return stallGroup(t, daemons.process(id))
	}
	resume, err := m.Sim.StallMinion(id)
	Check(t, err)
	return resume
}

// Stall freezes the gateway until resume is called, as the pause of a virtual machine would.
func (g *Gateway) Stall(t testing.TB) (resume func()) {
	t.Helper()
	return stallGroup(t, g.process)
}

// stallGroup freezes a process with its children.
func stallGroup(t testing.TB, p *servertest.Process) (resume func()) {
	t.Helper()
	Check(t, syscall.Kill(-p.PID(), syscall.SIGSTOP))
	return func() { Check(t, syscall.Kill(-p.PID(), syscall.SIGCONT)) }
}

// daemon is real Salt's master.
func (m *Master) daemon() *servertest.Process {
	daemons, _ := m.daemons.(*salt)
	return daemons.process("master")
}
