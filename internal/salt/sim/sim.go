// Package sim is a simulated Salt master with a fleet of minions, for the demo, tests and load.
//
// It listens on Salt's own wire and keeps its keys, tokens and caches in a real master's folder
// layout, so the gateway runs the same code against it as against Salt. Answers are worked out
// from the request and the files, never replayed. It knows a short list of functions, runs no
// command, and writes nothing outside its folders. No service may import it.
package sim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/target"
)

// workers bounds the minions that compute at once, so that a large fleet needs few threads.
const workers = 8

// Options describes a simulated master.
type Options struct {
	// Dir is the folder to work in. The master's configuration is read from Dir/master. If there
	// is none, one is written: a free port, the file roots Dir/srv/salt and Dir/srv/pillar, and
	// the users admin, webops and viewer, whose passwords are their names.
	Dir string
	// Config is YAML whose top-level keys replace the master's settings.
	Config string
	// Minions is the fleet. LabFleet gives the usual one.
	Minions []Minion
}

// Master is a running simulation.
type Master struct {
	dir      string
	minions  map[string]*minion
	rootKey  string
	bus      bus
	turns    chan struct{}
	conf     atomic.Pointer[config.Master]
	accepted atomic.Pointer[keyListing]
	// registered holds the resources in the registry, and registering orders the changes to it.
	registered  atomic.Pointer[[]target.Resource]
	registering sync.Mutex
	// skew is how far the master's clock is ahead.
	skew atomic.Int64
	// toldVersion, if not nil, is what the master says in place of saltVersion.
	toldVersion atomic.Pointer[string]

	// life ends with Close, and with it everything that tasks counts.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup

	// daemon guards the sockets. Requests and returns hold it for reading, so that a stopped
	// master writes nothing more.
	daemon  sync.RWMutex
	servers []*server
	// stalled says that Stall holds daemon.
	stalled atomic.Bool

	mu        sync.Mutex
	lastJID   time.Time
	swallowed map[string]int

	reserved net.Listener
	linkDir  string
}

// Start lays out the folder and starts the master. It runs until Close; ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Master, error) {
	if opts.Dir == "" {
		return nil, errors.New("the simulator needs a folder")
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	m := &Master{
		dir:       dir,
		minions:   map[string]*minion{},
		rootKey:   randomHex(56),
		turns:     make(chan struct{}, workers),
		swallowed: map[string]int{},
	}
	m.life, m.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := m.setUp(ctx, opts); err != nil {
		m.Close()
		return nil, fmt.Errorf("start the simulated master: %w", err)
	}
	return m, nil
}

func (m *Master) setUp(ctx context.Context, opts Options) error {
	if err := m.writeConfig(opts.Config); err != nil {
		return err
	}
	if err := m.configure(); err != nil {
		return err
	}
	for _, spec := range opts.Minions {
		if err := errors.Join(ctx.Err(), m.enrol(spec)); err != nil {
			return err
		}
	}
	// A folder that has just changed would be listed again for every job.
	earlier := time.Now().Add(-settlingTime)
	return errors.Join(os.Chtimes(m.path("pki_dir", string(Accepted)), earlier, earlier), m.listen())
}

// ConfigDir is the folder that holds the master's configuration.
func (m *Master) ConfigDir() string { return filepath.Join(m.dir, "master") }

// Close stops the master and its minions. It leaves Options.Dir to the caller.
func (m *Master) Close() {
	m.end()
	m.Stop()
	m.tasks.Wait()
	if m.reserved != nil {
		_ = m.reserved.Close()
	}
	if m.linkDir != "" {
		_ = os.RemoveAll(m.linkDir)
	}
}

// whileUp runs f unless the master is stopped, and keeps it from stopping meanwhile.
func (m *Master) whileUp(f func()) {
	m.daemon.RLock()
	defer m.daemon.RUnlock()
	if m.servers != nil {
		f()
	}
}
