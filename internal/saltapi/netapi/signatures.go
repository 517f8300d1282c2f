package netapi

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// signatureTimeout bounds how long a call waits for the master to describe its runner.
	signatureTimeout = 30 * time.Second
	// trustFor is the greatest age of a cached signature by which a keyword is dropped from a call. It is short so that
	// a runner that has just gained a dry_run parameter does not run without it. It is also the pause after a failure.
	trustFor = 10 * time.Second
)

// signature is what a runner takes.
type signature struct {
	params []string
	// anyKeyword is Python's **kwargs.
	anyKeyword bool
	// asked is when the master was asked. It is zero for unknownSignature.
	asked time.Time
}

// unknownSignature lets every keyword through, for the master to judge.
var unknownSignature = signature{anyKeyword: true}

func (s signature) takes(keyword any) bool {
	name, _ := keyword.(string)
	return s.anyKeyword || slices.Contains(s.params, name)
}

// signatures stands in for the runners that salt-api loads into its own process. Asking leaves a job in the
// master's cache, so it is done only when a call needs it.
type signatures struct {
	reader link.Reader
	log    *slog.Logger
	asking singleflight.Group

	mu     sync.Mutex
	known  map[string]signature
	failed time.Time
}

func newSignatures(reader link.Reader, log *slog.Logger) *signatures {
	return &signatures{reader: reader, log: log, known: map[string]signature{}}
}

// of gives the signature of a call's runner. It is unknown when the master will not tell,
// and when the caller lacks the right, which is the master's to say.
func (s *signatures) of(ctx context.Context, call *Call) (signature, error) {
	s.mu.Lock()
	found, known := s.known[call.Fun]
	failing := time.Since(s.failed) < trustFor
	s.mu.Unlock()
	leavesOut := slices.ContainsFunc(call.Kwarg.Entries(), func(e value.Entry) bool { return !found.takes(e.Key) })
	if known && (!leavesOut || time.Since(found.asked) < trustFor) {
		return found, nil
	}
	if failing || !call.Caller.Rights().AnyArguments().Runner(link.Call{Fun: call.Fun}) {
		return unknownSignature, nil
	}
	answer, err, _ := s.asking.Do(call.Fun, func() (any, error) { return s.ask(ctx, call.Fun) })
	found, _ = answer.(signature)
	return found, err
}

func (s *signatures) ask(ctx context.Context, fun string) (signature, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signatureTimeout)
	defer cancel()
	asked := time.Now()
	answer, err := s.reader.ReadRunner(ctx, link.Call{
		Fun: "salt.cmd", Arg: []any{"slsutil.renderer"}, Kwarg: normalize.SignatureKeywords("sys.runner_argspec", fun),
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	described, ok := answer.(*value.Map)
	if !ok {
		s.failed = time.Now()
		s.log.Warn("cannot learn a runner's parameters, so its keywords go to the master unchecked", "error", err)
		return unknownSignature, nil
	}
	spec := described.Map(fun)
	if spec == nil {
		delete(s.known, fun)
		return signature{}, api.InvalidRequest.Errorf("'%.200s' is not available.", fun)
	}
	s.known[fun] = signature{value.Strings(spec.Get("args")), value.Truthy(spec.Get("kwargs")), asked}
	return s.known[fun], nil
}
