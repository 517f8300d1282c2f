package server

import (
	"context"
	"errors"
	"time"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/inspect"
	"github.com/saltgate/saltgate/internal/saltapi/shortcut"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// FleetSettings tune the inventory.
type FleetSettings struct {
	HighstateOverdue time.Duration `placeholder:"48h" help:"Call a minion's highstate overdue when the last one, applied or dry, is older than this. Default: 48h."`
}

func (g *Gateway) openFleet(ctx context.Context) (err error) {
	if g.settings.HighstateOverdue < 0 {
		return errors.New("--highstate-overdue cannot be negative")
	}
	g.fleet, err = fleet.Open(ctx, fleet.Options{
		Config: g.config, DB: g.db, Link: g.link, Reader: g.jobs, Leads: g.leads, Log: g.log,
		HighstateOverdue: g.settings.HighstateOverdue,
	})
	if err != nil {
		return err
	}
	g.bus.AddListener(g.fleet)
	g.tasks = append(g.tasks, g.fleet.Run)
	g.shortcuts = append(g.shortcuts, shortcut.Fleet{Inventory: g.fleet}.Shortcut)
	g.resources = append(g.resources,
		v1.Targets{Service: g.fleet}, v1.Minions{Service: g.fleet}, v1.Keys{Service: g.fleet},
		v1.Arguments{Service: g.fleet},
		v1.Inspection{Service: inspect.New(g.fleet, g.jobs, g.trail), Jobs: v1.Jobs{Service: g.jobs}})
	return nil
}

// recordReturn is for the job index, which is opened before the inventory and calls this only once both run.
func (g *Gateway) recordReturn(load normalize.Load, ret normalize.Return) { g.fleet.Record(load, ret) }

// checkTarget is for the jobs service, which likewise calls it only once the inventory is open.
func (g *Gateway) checkTarget(t *target.Target) error { return g.fleet.CheckTime(t) }

func (g *Gateway) leads() bool { return g.cluster.Leads(leaderLease) }
