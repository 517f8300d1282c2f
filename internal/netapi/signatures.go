package netapi

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/value"
)

// signaturesTimeout bounds how long calls wait for the master to describe its runners.
const signaturesTimeout = 30 * time.Second

// signature is what a runner takes.
type signature struct {
	params []string
	// anyKeyword is Python's **kwargs.
	anyKeyword bool
	unknown    bool
}

// unknownSignature lets every keyword through, for the master to judge.
var unknownSignature = signature{anyKeyword: true, unknown: true}

func (s signature) takes(keyword any) bool {
	name, _ := keyword.(string)
	return s.anyKeyword || slices.Contains(s.params, name)
}

// catalogue is the master's runners at one moment. runners is nil if the master would not tell.
type catalogue struct {
	runners map[string]signature
	asked   time.Time
}

// signatures stands in for the runners that salt-api loads into its own process. Asking
// leaves a job in the master's cache, so it is done only when a call needs it.
type signatures struct {
	reader master.Reader
	log    *slog.Logger
	asking sync.Mutex
	known  atomic.Pointer[catalogue]
}

// since gives a catalogue that was asked for after a time. The zero time takes any.
func (s *signatures) since(ctx context.Context, after time.Time) *catalogue {
	if known := s.known.Load(); known != nil && known.asked.After(after) {
		return known
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	if known := s.known.Load(); known != nil && known.asked.After(after) {
		return known
	}
	fresh := &catalogue{asked: time.Now()}
	var err error
	if fresh.runners, err = s.ask(ctx); err != nil {
		s.log.Warn("cannot learn the runners' parameters, so keywords go to the master unchecked", "error", err)
	}
	s.known.Store(fresh)
	return fresh
}

func (s *signatures) ask(ctx context.Context) (map[string]signature, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signaturesTimeout)
	defer cancel()
	answer, err := s.reader.ReadRunner(ctx, master.Call{Fun: "salt.cmd", Arg: []any{"sys.runner_argspec", "*"}})
	if err != nil {
		return nil, err
	}
	described, _ := answer.(*value.Map)
	if described.Map("salt.cmd") == nil {
		return nil, errors.New("sys.runner_argspec did not list the runners")
	}
	runners := make(map[string]signature, described.Len())
	for fun, spec := range described.Named() {
		spec, _ := spec.(*value.Map)
		runners[fun] = signature{params: value.Strings(spec.Get("args")), anyKeyword: value.Truthy(spec.Get("kwargs"))}
	}
	return runners, nil
}

// trustFor is how long a catalogue is believed when it says to leave a keyword out, or when it is
// empty. A runner that has just been given a dry_run parameter must not go on running without it.
const trustFor = 10 * time.Second

// of gives the signature of a call's runner. It is unknown when the master will not tell,
// and when the caller lacks the right, which is the master's to say.
func (s *signatures) of(ctx context.Context, call *Call) (signature, error) {
	began := time.Now()
	known := s.since(ctx, time.Time{})
	found, listed := known.runners[call.Fun]
	leavesOut := slices.ContainsFunc(call.Kwarg.Entries(), func(e value.Entry) bool { return !found.takes(e.Key) })
	switch {
	case known.runners == nil || listed && leavesOut:
		known = s.since(ctx, began.Add(-trustFor))
	case !listed && !call.Caller.Rights().Runner(master.Call{Fun: call.Fun, Arg: call.Arg, Kwarg: call.Kwarg}):
		return unknownSignature, nil
	case !listed: // It may have been synced a moment ago.
		known = s.since(ctx, began)
	}
	if found, listed = known.runners[call.Fun]; listed {
		return found, nil
	}
	if known.runners != nil {
		return found, api.InvalidRequest.Errorf("'%.200s' is not available.", call.Fun)
	}
	return unknownSignature, nil
}
