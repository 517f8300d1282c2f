package sim

import (
	"context"
	"fmt"
	"time"
)

// Stop ends the master: its sockets close, and returns that arrive meanwhile are lost.
// The minions keep working.
func (m *Master) Stop() {
	if !m.stalled.Swap(false) {
		m.daemon.Lock()
	}
	servers := m.servers
	m.servers = nil
	m.daemon.Unlock()
	for _, s := range servers {
		s.stop()
		s.done.Wait()
	}
}

// Stall makes the master take requests and returns, and carry out none until Resume. Stop loses them.
func (m *Master) Stall() {
	m.daemon.Lock()
	m.stalled.Store(true)
}

// Resume ends a stall.
func (m *Master) Resume() {
	if m.stalled.Swap(false) {
		m.daemon.Unlock()
	}
}

// Restart stops the master if it runs, and starts it with its configuration read again.
// As in Salt, tokens survive and the root key does not.
func (m *Master) Restart() error {
	m.Stop()
	m.rootKey = randomHex(56)
	if err := m.configure(); err != nil {
		return err
	}
	return m.listen()
}

// StepClock moves the master's clock, and so the times of its jids, events and tokens.
func (m *Master) StepClock(by time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.skew.Add(int64(by))
	m.lastJID = m.lastJID.Add(by)
}

// SetVersion changes the version of Salt that the master tells, and nothing of what it does.
func (m *Master) SetVersion(version string) { m.toldVersion.Store(&version) }

func (m *Master) version() string {
	if told := m.toldVersion.Load(); told != nil {
		return *told
	}
	return saltVersion
}

// StopMinion silences a minion and ends its jobs. Its key and cached data stay on the master.
func (m *Master) StopMinion(id string) error {
	n, err := m.minion(id)
	if err == nil {
		n.setStopped(true)
	}
	return err
}

// StartMinion starts a minion again, which then refreshes its cached data.
func (m *Master) StartMinion(id string) error {
	n, err := m.minion(id)
	if err == nil {
		n.setStopped(false)
		m.whileUp(func() { m.connect(n) })
	}
	return err
}

// StallMinion makes a minion take jobs, and begin none until resume is called.
func (m *Master) StallMinion(id string) (resume func(), err error) {
	n, err := m.minion(id)
	if err != nil {
		return nil, err
	}
	resumed := make(chan struct{})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.resumed = resumed
	return func() { close(resumed) }, nil
}

// awaitResume returns at once unless the minion is stalled.
func (n *minion) awaitResume(ctx context.Context) {
	n.mu.Lock()
	resumed := n.resumed
	n.mu.Unlock()
	if resumed == nil {
		return
	}
	select {
	case <-resumed:
	case <-ctx.Done():
	}
}

// SwallowAck makes the master carry out the next request for a function, and never answer it.
func (m *Master) SwallowAck(fun string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.swallowed[fun]++
}

func (m *Master) swallows(fun string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.swallowed[fun] == 0 {
		return false
	}
	m.swallowed[fun]--
	return true
}

// Runs counts the jobs for a function that a minion has taken on. A job counts by the time
// that its publish is acknowledged.
func (m *Master) Runs(id, fun string) int {
	n, err := m.minion(id)
	if err != nil {
		return 0
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runs[fun]
}

func (m *Master) minion(id string) (*minion, error) {
	if n, ok := m.minions[id]; ok {
		return n, nil
	}
	return nil, fmt.Errorf("the simulated fleet has no minion %q", id)
}
