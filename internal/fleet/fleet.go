// Package fleet is the inventory: the master's keys and its cached minion data, held in memory and
// kept up to date, with what the bus and the job index tell of each minion. It answers previews and
// listings from that, within the caller's rights, and sends changes of keys to the master as the caller.
package fleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Wheeler is the part of a link that changes keys.
type Wheeler interface {
	Wheel(ctx context.Context, as link.Identity, call link.Call) (link.WheelResult, error)
}

// Options are what the service needs. None may be nil.
type Options struct {
	Config *config.Source
	DB     *store.DB
	Link   Wheeler
	// Reader is used for the function catalogue, and for what cannot be read from the master's folders.
	Reader link.Reader
	// Leads says whether this replica is the one that stores the minions' activity.
	Leads func() bool
	Log   *slog.Logger
	// HighstateOverdue is how long a minion may go without a highstate. Zero means DefaultHighstateOverdue.
	HighstateOverdue time.Duration
}

// Service is the inventory. It is safe for concurrent use, and must hear the bus as a link.Listener.
type Service struct {
	opts      Options
	activity  *activity
	catalogue *catalogue
	bus       *busState

	mu        sync.Mutex
	inventory *inventory
	// settled is the configuration for which inventory was last found right.
	settled *config.Master
}

// Open loads what is stored. It asks nothing of the master.
func Open(ctx context.Context, opts Options) (*Service, error) {
	if err := Migrate(ctx, opts.DB); err != nil {
		return nil, err
	}
	activity, err := loadActivity(ctx, opts.DB)
	if err != nil {
		return nil, err
	}
	return &Service{opts: opts, activity: activity, catalogue: newCatalogue(opts), bus: &busState{}}, nil
}

// Run follows the master's folders and stores the minions' activity, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var saving sync.WaitGroup
	defer saving.Wait()
	saving.Go(func() { s.activity.keepStored(ctx, s.opts.Leads, s.opts.Log) })
	for ctx.Err() == nil {
		s.current().follow(ctx)
	}
}

// await gives the inventory for an answer. Where keys and data are depends on the master's release, so it waits to
// know that.
func (s *Service) await(ctx context.Context) (*inventory, error) {
	if _, err := s.opts.Config.AwaitRelease(ctx); err != nil {
		return nil, err
	}
	return s.current(), nil
}

// current gives the inventory, which is a new one after the master's settings or release have moved its sources.
func (s *Service) current() *inventory {
	settings := s.opts.Config.Current()
	s.mu.Lock()
	defer s.mu.Unlock()
	if settings == s.settled {
		return s.inventory
	}
	s.settled = settings
	if where := locate(settings); s.inventory == nil || where != s.inventory.location {
		if s.inventory != nil {
			close(s.inventory.replaced)
		}
		s.inventory = s.newInventory(where)
	}
	return s.inventory
}
