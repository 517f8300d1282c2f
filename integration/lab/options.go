package lab

import (
	"cmp"

	"github.com/saltgate/saltgate/internal/salt/sim"
)

// NoMinions is the value of Options.Minions for a master without a fleet.
const NoMinions = -1

// Options describes a master and its fleet. The zero value gives three minions.
//
// In MasterConfig, MinionConfig and the content of Files, $ROOT stands for the
// lab's folder.
type Options struct {
	// Minions is the size of the fleet. A real minion takes seconds to start.
	Minions int
	// Simulator runs the simulator even when SALT_BIN is set, for what only it can do.
	Simulator bool
	// Release runs this release of real Salt, such as 3007.8, in place of SALT_BIN's.
	// MinionRelease does so for the minions alone. scripts/install-salt must have installed it.
	Release, MinionRelease string
	// SaltAPI also starts salt-api, at Master.APIURL. It needs real Salt.
	SaltAPI bool
	// MasterConfig is YAML whose top-level keys replace the master's settings.
	MasterConfig string
	// MinionConfig does the same for every minion. The simulator knows only schedule and beacons.
	MinionConfig string
	// Files are written before anything starts, by path inside the lab's folder.
	// The file root of base is srv/salt, and its pillar root is srv/pillar.
	Files map[string]string
	// Prepare runs after Files are written and before anything starts, to make
	// what is not a plain file: links, git repositories.
	Prepare func(*Master) error
	// Gateway is how Start runs saltgate. StartMaster does not read it.
	Gateway GatewayOptions
}

func (o Options) fleet() []sim.Minion { return sim.LabFleet(max(cmp.Or(o.Minions, 3), 0)) }
