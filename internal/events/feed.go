package events

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events/bus"
)

// Heartbeat is the longest time for which a feed is silent. It is well below the idle limits of common proxies.
const Heartbeat = 15 * time.Second

// Feed is the stream of /api/v1 for one caller, by the rights that they have when each event comes.
type Feed struct {
	*bus.Subscription
	service *Service
	caller  *auth.Caller
	filter  matcher
	// opening is sent before any event.
	opening [][]byte
}

// Feed starts a stream after the event with lastID or, without one, at the next event. The caller must Close it.
func (s *Service) Feed(ctx context.Context, caller *auth.Caller, filter Filter, lastID string) (*Feed, error) {
	matcher, err := filter.compile()
	if err != nil {
		return nil, err
	}
	subscription, gap := s.o.Bus.Resume(lastID)
	f := &Feed{Subscription: subscription, service: s, caller: caller, filter: matcher}
	f.opening = append(f.opening, []byte("retry: 1000\n\n"))
	if gap == "" && s.o.Bus.InGap() {
		gap = api.GapBusLost
	}
	if gap == "" {
		f.opening = append(f.opening, f.heartbeat())
	} else {
		missed := api.Event{ID: f.ID(), Type: api.EventGap, Time: time.Now().UTC(), Gap: gap}
		f.opening = append(f.opening, encode(missed))
	}
	if matcher.passes(&notice{head: api.Event{Type: api.EventFileChanged}}) {
		s.o.WatchFiles(ctx)
	}
	return f, nil
}

// heartbeat carries the feed's position, so that a client whose filter has passed nothing for long can still resume.
func (f *Feed) heartbeat() []byte {
	return slices.Concat([]byte(": heartbeat\nid: "), []byte(f.ID()), []byte("\n\n"))
}

// Next waits for server-sent events, or else gives a heartbeat. Feeds share the bytes, and none may change them.
// After an error nothing more comes.
func (f *Feed) Next(ctx context.Context) (frames [][]byte, err error) {
	frames = f.opening
	f.opening = nil
	quiet, cancel := context.WithTimeout(ctx, Heartbeat)
	defer cancel()
	for len(frames) == 0 {
		messages, err := f.Subscription.Next(quiet)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return [][]byte{f.heartbeat()}, nil
		} else if err != nil {
			return nil, err
		}
		for _, m := range messages {
			n := f.service.notices.Of(m)
			if !f.filter.passes(n) {
				continue
			}
			if c := n.clearanceFor(ctx, f.caller); c != hidden {
				frames = append(frames, n.frame(c))
			}
		}
	}
	return frames, nil
}
