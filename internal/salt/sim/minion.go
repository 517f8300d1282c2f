package sim

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Minion describes one simulated machine.
type Minion struct {
	ID string
	// Grains are added to the few that every minion has, such as id and kernel.
	Grains *value.Map
	// Config is its own settings, of which only schedule and beacons count.
	Config *value.Map
	// Key is Accepted unless set. A minion works from the moment that its key is accepted.
	Key KeyState
	// Latency is how long it takes to begin a job.
	Latency time.Duration
	// Broken makes states fail on this minion. It maps a state's name to the comment.
	Broken map[string]string
	// Resources are the things that it manages.
	Resources []Resource
}

// LabFleet gives n minions, web1, db1, cache1, web2 and so on. The grain role is the id's first
// part, and env is prod for odd numbers and staging for even ones.
func LabFleet(n int) []Minion {
	roles, envs := []string{"web", "db", "cache"}, []string{"prod", "staging"}
	fleet := make([]Minion, n)
	for i := range fleet {
		role, round := roles[i%len(roles)], i/len(roles)
		fleet[i] = Minion{ID: fmt.Sprint(role, round+1), Grains: value.NewMap("role", role, "env", envs[round%len(envs)])}
	}
	return fleet
}

// minion is a machine with what has happened on it. Grains and pillar are replaced, never changed.
type minion struct {
	Minion

	mu      sync.Mutex
	stopped bool
	// resumed is nil until the minion is first stalled, and is closed when it goes on.
	resumed chan struct{}
	grains  *value.Map
	pillar  *value.Map
	// running has the minion's note of each job, by jid, and processes all that are at work.
	running   map[string]*process
	processes map[*process]struct{}
	runs      map[string]int
	// managed is what states have made of the machine, by "file:/etc/motd" or "pkg:nginx".
	managed map[string]string
	// disabled has the entries of its schedule and the beacons that are off, by "schedule:nightly" or "beacons:load".
	disabled map[string]bool
}

// process is a job at work on a minion.
type process struct {
	job  *value.Map
	pid  int64
	kill context.CancelFunc
}

// enrol gives a minion its key, and connects it if that is accepted.
func (m *Master) enrol(spec Minion) error {
	if !isName(spec.ID) || m.minions[spec.ID] != nil {
		return fmt.Errorf("%q cannot be a minion's id, or is given twice", spec.ID)
	}
	if spec.Key == "" {
		spec.Key = Accepted
	}
	core := value.NewMap("id", spec.ID, "host", spec.ID, "kernel", "Linux", "os", "Debian", "os_family", "Debian",
		"ipv4", []any{"127.0.0.1"}, "saltversion", saltVersion)
	n := &minion{
		Minion: spec, grains: merged(core, spec.Grains),
		running: map[string]*process{}, processes: map[*process]struct{}{},
		runs: map[string]int{}, managed: map[string]string{}, disabled: map[string]bool{},
	}
	m.minions[spec.ID] = n
	if spec.Key == Accepted {
		m.refresh(new(clock), n)
		m.register(new(clock), n)
	}
	return writeInPlace(m.keyPath(spec.Key, spec.ID), pretendKey())
}

// connect is a minion signing in.
func (m *Master) connect(n *minion) {
	if !m.reachable(n) {
		return
	}
	m.refresh(new(clock), n)
	m.register(new(clock), n)
	tag := "salt/minion/" + n.ID + "/start"
	started := fmt.Sprintf("Minion %s started at %s", n.ID, time.Now().Format(time.ANSIC))
	m.Fire(tag, value.NewMap("id", n.ID, "cmd", "_minion_event", "pretag", nil, "data", started, "tag", tag))
}

func (m *Master) reachable(n *minion) bool {
	_, err := os.Stat(m.keyPath(Accepted, n.ID))
	n.mu.Lock()
	defer n.mu.Unlock()
	return err == nil && !n.stopped
}

// refresh compiles a minion's pillar, on which the master caches its data.
func (m *Master) refresh(c *clock, n *minion) {
	known := n.facts()
	pillar := m.compilePillar(known)
	n.mu.Lock()
	n.pillar = pillar
	n.mu.Unlock()
	m.store(c, grainsBank, n.ID, known.grains)
	m.store(c, pillarBank, n.ID, pillar)
	m.fire(c, "minion/refresh/"+n.ID, value.NewMap("Minion data cache refresh", n.ID))
}

// store puts data in the master's cache.
func (m *Master) store(c *clock, bank, key string, data *value.Map) {
	path := m.bankPath(bank, key)
	c.writeOrLog(path, value.Pack(data.Clone()))
	if c.isPast() {
		_ = os.Chtimes(path, c.now(), c.now())
	}
}

// facts is what a minion knows of itself at one moment.
type facts struct {
	id             string
	grains, pillar *value.Map
	resources      []target.Resource
}

func (f facts) target() target.Minion {
	return target.Minion{ID: f.id, Grains: f.grains, Pillar: f.pillar, Cached: true}
}

func (n *minion) facts() facts {
	n.mu.Lock()
	defer n.mu.Unlock()
	return facts{n.ID, n.grains, n.pillar, n.resources()}
}

func (n *minion) setStopped(stopped bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stopped = stopped
	if stopped {
		for p := range n.processes {
			p.kill()
		}
	}
}

// manage brings one thing on the machine to a content, unless it is a dry run, and gives what was there.
func (n *minion) manage(thing, content string, dryRun bool) (old string, existed bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	old, existed = n.managed[thing]
	if !dryRun {
		n.managed[thing] = content
	}
	return old, existed
}
