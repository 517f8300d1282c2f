package batch

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// gatherFor lets minions that finish together be replaced by one job, and not by one each.
const gatherFor = 20 * time.Millisecond

// Window says how a batch moves.
type Window struct {
	Size jobs.BatchSize
	// Wait is how long a minion's slot stays empty after it has finished.
	Wait time.Duration
	// FailHard ends the batch at the first return with a retcode above zero.
	FailHard bool
}

// Result is how one minion finished. A silent one has no event data.
type Result struct {
	Minion string
	Return link.Event
}

// Slide pings a job's target, and runs the job on those that answered, starting the next whenever one has finished.
// It gives the results in the order in which they came. If none answers the ping, the error is api.NoMatch.
// A failure after the first wave is api.OutcomeUnknown, as to try again would run the job twice on some.
func Slide(ctx context.Context, service *jobs.Service, caller *auth.Caller, job jobs.Request, w Window) ([]Result, error) {
	minions, err := probe(ctx, service, caller, job, "test.ping", nil, func(any) bool { return true })
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	job.JID = "" // Each wave is a job of its own.
	s := &slide{
		Window: w, waiting: minions, free: w.Size.Of(len(minions)),
		start:    func(wave []string) (*jobs.Run, error) { return service.Start(ctx, caller, targeting(job, wave)) },
		finished: make(chan Result, len(minions)),
		rested:   make(chan struct{}, len(minions)),
		failed:   make(chan error, len(minions)),
	}
	err = s.run(ctx)
	sent := len(minions) - len(s.waiting)
	if err != nil && sent > 0 {
		return nil, api.OutcomeUnknown.Errorf("the batch stopped after it was sent to %d of %d minions: %w",
			sent, len(minions), callerSafe(err))
	}
	return s.results, err
}

// callerSafe hides the text of an unexpected error, which is not for the caller to read.
func callerSafe(err error) error {
	if _, known := errors.AsType[*api.Error](err); known {
		return err
	}
	return api.Internal
}

// slide is a batch under way. Its channels have room for every minion, so that no sender ever waits.
type slide struct {
	Window
	start         func(wave []string) (*jobs.Run, error)
	waiting       []string
	free, working int
	results       []Result

	finished chan Result
	// rested gets a value when a finished minion's slot has stayed empty for Wait.
	rested chan struct{}
	failed chan error
}

func (s *slide) run(ctx context.Context) error {
	due := time.After(0)
	for len(s.waiting) > 0 || s.working > 0 {
		select {
		case <-due:
			due = nil
			if err := s.launch(ctx); err != nil {
				return err
			}
		case result := <-s.finished:
			s.working--
			s.results = append(s.results, result)
			if s.FailHard && worstRetcode(result.Return.Data.Get("retcode")) > 0 {
				return nil
			}
			time.AfterFunc(s.Wait, func() { s.rested <- struct{}{} })
		case <-s.rested:
			s.free++
			if s.working == 0 {
				due = time.After(0)
			} else if due == nil {
				due = time.After(gatherFor)
			}
		case err := <-s.failed:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// launch fills the free slots with one job.
func (s *slide) launch(ctx context.Context) error {
	wave := s.waiting[:min(s.free, len(s.waiting))]
	if len(wave) == 0 || len(s.finished) > 0 { // A result that is not read yet may end the batch.
		return nil
	}
	run, err := s.start(wave)
	switch {
	case errors.Is(err, api.NoMatch): // Their keys have been deleted since the ping.
		s.silent(wave)
	case err != nil:
		return err
	default:
		go s.follow(ctx, run, wave)
	}
	s.waiting = s.waiting[len(wave):]
	s.free -= len(wave)
	s.working += len(wave)
	return nil
}

// follow reports each minion of a wave exactly once.
func (s *slide) follow(ctx context.Context, run *jobs.Run, wave []string) {
	defer run.Close()
	pending := make(map[string]bool, len(wave))
	for _, minion := range wave {
		pending[minion] = true
	}
	for len(pending) > 0 {
		e, err := run.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			s.failed <- err
			return
		}
		if minion := e.Data.Text("id"); pending[minion] {
			delete(pending, minion)
			s.finished <- Result{minion, e}
		}
	}
	s.silent(slices.Sorted(maps.Keys(pending)))
}

func (s *slide) silent(minions []string) {
	for _, minion := range minions {
		s.finished <- Result{Minion: minion}
	}
}

// worstRetcode gives the highest retcode of a return. A job with several functions has a map of them.
func worstRetcode(retcode any) float64 {
	worst, _ := value.Number(retcode)
	if each, ok := retcode.(*value.Map); ok {
		for _, one := range each.All() {
			worst = max(worst, worstRetcode(one))
		}
	}
	return worst
}
