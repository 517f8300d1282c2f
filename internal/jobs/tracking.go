package jobs

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// tracking is the way to the tracker: an indexer has it in this process, and a replica asks the one that leads.
// The comments on tracker.Tracker and reconcile.Reconciler give each method's contract.
type tracking interface {
	// The listener hears this process's own bus, and BusState tells of that.
	link.DrainListener
	BusState() inbox.State
	Run(ctx context.Context)

	Launch(ctx context.Context, l tracker.Launch) error
	Follow(ctx context.Context, jid string, w *tracker.Waiter) error
	Live(ctx context.Context, jid string) (*summary.Job, error)
	Claim(ctx context.Context, jid, owner string) error
	Fetch(ctx context.Context, jid string) error
	CatchUp(ctx context.Context) error
	CatchUpForList(ctx context.Context) error
	CatchUpForPage(ctx context.Context) ([]index.Change, error)
	Changes(ctx context.Context, since uint64) (tracker.Excerpt, error)
	Audience(ctx context.Context, jid string) Audience
	Figures() Figures

	Reconcile(ctx context.Context)
	// History may be a second old, and Current may not.
	History() api.HistoryStatus
	Current() bool
}

// History says how far the index agrees with the job cache.
func (s *Service) History() api.HistoryStatus { return s.tracking.History() }

// Current reports whether the index can answer in the job cache's place: the backfill is complete, and no gap is open.
func (s *Service) Current() bool { return s.tracking.Current() }

// Figures tell how busy the tracker is. They are zero on a replica that does not lead.
type Figures = tracker.Figures

// Figures reads no database.
func (s *Service) Figures() Figures { return s.tracking.Figures() }
