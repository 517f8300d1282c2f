package lab

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

// simulator runs the simulated master in this process.
type simulator struct {
	master *Master
	opts   Options
}

func (s simulator) start(ctx context.Context) (err error) {
	if s.opts.SaltAPI || s.opts.MinionConfig != "" {
		return errors.Join(errors.New("the simulator has no salt-api and no minion settings"), salttest.ErrNeedsSalt)
	}
	s.master.Sim, err = sim.Start(ctx, sim.Options{Dir: s.master.Root, Minions: s.opts.fleet()})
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
