package jobs

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// tracking is the way to the tracker: an indexer, which has it in this process, or a replica, which asks the one that leads.
type tracking interface {
	// listener hears this process's own bus, and busState tells of it.
	listener() link.Listener
	busState() inbox.State
	run(ctx context.Context)

	// launch sends a job, makes it known and attaches its run.
	launch(ctx context.Context, l launch) error
	// follow attaches a run to the job with its jid, or gives sql.ErrNoRows.
	follow(ctx context.Context, run *Run) error
	// live gives a job that the index may not have as it is, and otherwise nil.
	live(ctx context.Context, jid string) (*summary, error)
	// fetch takes a job from the job cache, if it is there.
	fetch(ctx context.Context, jid string) error
	// catchUp makes the index hold everything that has been heard so far.
	catchUp(ctx context.Context) error
	// changes catches up, and names the jobs written from a number of the journal on.
	changes(ctx context.Context, since uint64) (excerpt, error)
	// reconcile returns when a comparison with the job cache that starts after the call has ended, or when ctx does.
	reconcile(ctx context.Context)
	audience(ctx context.Context, jid string) Audience

	// history may be a second old, and current may not.
	history() api.HistoryStatus
	current() bool
	figures() Figures
}

func (s *Service) catchUp(ctx context.Context) error { return s.tracking.catchUp(ctx) }

// History says how far the index agrees with the job cache.
func (s *Service) History() api.HistoryStatus { return s.tracking.history() }

// Current reports whether the index can answer in the job cache's place: the backfill is complete, and no gap is open.
func (s *Service) Current() bool { return s.tracking.current() }

// Figures tell how busy the tracker is. They are zero on a replica that does not lead.
type Figures struct {
	// Running counts the jobs that are followed, and Backlog the events and jobs that wait for the index.
	Running, Backlog int
	// Lag is the age of the oldest change that waits for the index.
	Lag time.Duration
}

// Figures reads no database.
func (s *Service) Figures() Figures { return s.tracking.figures() }
