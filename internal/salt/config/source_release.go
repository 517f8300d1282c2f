package config

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/release"
)

// releaseWait is how long callers are held up after the master has been asked for its release.
// A master that has just started takes some seconds to answer.
const releaseWait = 20 * time.Second

// releaseQuery is pending from the moment that the master may have restarted until it has reported its release.
type releaseQuery struct {
	// waiting ends when callers should no longer wait for the answer.
	waiting     context.Context
	stopWaiting context.CancelFunc
}

// SetRelease records the release that the running master has told, and reports whether it differs from the last one.
func (s *Source) SetRelease(r release.Release) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.Current(); old.Release != r {
		s.current.Store(old.WithRelease(r))
		changed = true
	}
	if query := s.query.Swap(nil); query != nil {
		query.stopWaiting()
	}
	return changed
}

// ExpectRelease says that the master may have restarted, and is being asked for its release.
// AwaitRelease waits for the answer.
func (s *Source) ExpectRelease() { s.startQuery(releaseWait) }

// DoubtRelease says that the master is away, and may come back as another release. AwaitRelease does not wait for that.
func (s *Source) DoubtRelease() { s.startQuery(0) }

func (s *Source) startQuery(wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.query.Load(); old != nil && wait > 0 && old.waiting.Err() == nil {
		return // Callers already wait for the same answer.
	}
	waiting, stopWaiting := context.WithTimeout(context.Background(), wait)
	if old := s.query.Swap(&releaseQuery{waiting, stopWaiting}); old != nil {
		old.stopWaiting()
	}
}

// ReleaseConfirmed reports whether the master that is running now has told its release.
func (s *Source) ReleaseConfirmed() bool {
	return s.query.Load() == nil && s.Current().Release.Known()
}

// AwaitRelease is Current for an answer that depends on the master's release. It waits while the master is being asked.
// If the master is away it gives the last release that was learned, and fails if there is none.
func (s *Source) AwaitRelease(ctx context.Context) (*Master, error) {
	if query := s.query.Load(); query != nil {
		select {
		case <-query.waiting.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	m := s.Current()
	if !m.Release.Known() {
		return nil, ErrReleaseUnknown
	}
	return m, nil
}

// ErrReleaseUnknown refuses what cannot be done right without knowing the master's release.
var ErrReleaseUnknown = api.MasterUnavailable.Errorf("the Salt master has not told its release yet; /readyz says why")
