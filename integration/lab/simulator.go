package lab

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// simulator runs the simulated master in this process.
type simulator struct {
	master *Master
	opts   Options
}

func (s simulator) start(ctx context.Context) (err error) {
	settings, err := saltyaml.Parse([]byte(s.opts.MinionConfig))
	if err != nil {
		return err
	}
	config := value.AsMap(settings)
	if s.opts.SaltAPI || config.Len() > config.Only("schedule", "beacons").Len() {
		return errors.Join(errors.New("the simulator has no salt-api, and few minion settings"), salttest.ErrNeedsSalt)
	}
	fleet := s.opts.fleet()
	for i := range fleet {
		fleet[i].Config = config
	}
	s.master.Sim, err = sim.Start(ctx, sim.Options{Dir: s.master.Root, Minions: fleet})
	return err
}

func (s simulator) stopMaster() error {
	s.master.Sim.Stop()
	return nil
}

func (s simulator) startMaster(context.Context) error { return s.master.Sim.Restart() }

func (s simulator) stopMinion(id string) error { return s.master.Sim.StopMinion(id) }

func (s simulator) startMinion(_ context.Context, id string) error {
	return s.master.Sim.StartMinion(id)
}

func (s simulator) close() {
	if s.master.Sim != nil {
		s.master.Sim.Close()
	}
}
