package lab

import (
	"fmt"
	"os"
)

// NoMinions, as Options.Minions, starts a master without a fleet.
const NoMinions = -1

// Options describes a master and its fleet. The zero value gives three minions.
//
// In MasterConfig, MinionConfig and the content of Files, $ROOT stands for the
// lab's folder.
type Options struct {
	// Minions is the size of the fleet. A real minion takes seconds to start.
	Minions int
	// SaltAPI also starts salt-api, at Master.APIURL. It needs real Salt.
	SaltAPI bool
	// MasterConfig is YAML whose top-level keys replace the master's settings.
	MasterConfig string
	// MinionConfig does the same for every minion. It needs real Salt.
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

// RealSalt reports whether labs run real Salt rather than the simulator.
func RealSalt() bool { return os.Getenv("SALT_BIN") != "" }

type minion struct{ id, role, env string }

func (o Options) fleet() []minion {
	roles := []string{"web", "db", "cache"}
	envs := []string{"prod", "staging"}
	count := o.Minions
	if count == 0 {
		count = len(roles)
	}
	var fleet []minion
	for i := range count {
		role, round := roles[i%len(roles)], i/len(roles)
		fleet = append(fleet, minion{fmt.Sprint(role, round+1), role, envs[round%len(envs)]})
	}
	return fleet
}
