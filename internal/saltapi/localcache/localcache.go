// Package localcache answers the salt-api dialect's reads of past jobs, in local_cache's shape on every returner.
// It reads the job index while that is current. Otherwise it asks the master as the caller, and reshapes the answer.
package localcache

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Index is what the package needs of the job index. *jobs.Service implements it.
type Index interface {
	Current() bool
	Record(ctx context.Context, jid string) (normalize.Record, error)
	Visible(ctx context.Context, caller *auth.Caller, record normalize.Record) normalize.Record
	Loads(ctx context.Context, each func(load normalize.Load, ended time.Time) bool) error
	Load(ctx context.Context, jid string) (load normalize.Load, ended time.Time, listed bool, err error)
	Changes(ctx context.Context, since uint64) (jids []string, now uint64, ok bool)
	ReadRunner(ctx context.Context, call link.Call) (any, error)
}

// Service answers the reads of the jobs runner.
type Service struct {
	index  Index
	config *config.Source
	// learnedID is the master's id, once a stored job has shown it. Salt makes one up when none is set.
	learnedID atomic.Pointer[string]
	listing   listing
}

// New gives the service.
func New(index Index, source *config.Source) *Service {
	return &Service{index: index, config: source}
}

// errUnanswered says that the index cannot give what the master would.
var errUnanswered = errors.New("the master must answer")

// read is one call of the jobs runner.
type read struct {
	*Service
	call *netapi.Call
	next netapi.Next
	args *value.Map
}

// readers are the functions of the jobs runner that only read the job cache, with their parameters.
var readers = map[string]struct {
	answer func(*read, context.Context) (any, error)
	params []string
}{
	"jobs.list_job":  {(*read).listJob, []string{"jid", "ext_source", "display_progress"}},
	"jobs.print_job": {(*read).printJob, []string{"jid", "ext_source"}},
	"jobs.lookup_jid": {(*read).lookupJID, []string{
		"jid", "ext_source", "returned", "missing", "display_progress",
	}},
	"jobs.exit_success": {(*read).exitSuccess, []string{"jid", "ext_source"}},
	"jobs.last_run": {(*read).lastRun, []string{
		"ext_source", "outputter", "metadata", "function", "target", "display_progress",
	}},
	"jobs.list_jobs_filter": {(*read).listJobsFilter, []string{
		"count", "filter_find_job", "ext_source", "outputter", "display_progress",
	}},
	"jobs.list_jobs": {(*read).listJobs, []string{
		"ext_source", "outputter", "search_metadata", "search_function", "search_target", "start_time", "end_time",
		"display_progress",
	}},
}

// Shortcut is a netapi.Shortcut. It also removes secrets from the answers of the jobs runner that the master gives.
func (s *Service) Shortcut(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	if call.Kind != api.KindRunner || !strings.HasPrefix(call.Fun, "jobs.") {
		return next(ctx, call)
	}
	reader, known := readers[call.Fun]
	args, bound := call.Bind(reader.params...)
	r := &read{s, call, next, args}
	if known && bound && !value.Truthy(args.Get("ext_source")) && call.RunnerAllowed(reader.params...) {
		if answer, err := reader.answer(r, ctx); !errors.Is(err, errUnanswered) {
			return answer, err
		}
	}
	answer, err := next(ctx, call)
	return r.scrub(answer), err
}

func (r *read) allowed(call *netapi.Call) bool {
	return call.Caller.Rights().Runner(link.Call{Fun: call.Fun, Arg: call.Arg, Kwarg: call.Kwarg})
}

// ask runs another function on the master instead of the one that was called, if the caller has the right to it.
func (r *read) ask(ctx context.Context, fun string, kwarg *value.Map) (any, error) {
	call := &netapi.Call{Caller: r.call.Caller, Kind: api.KindRunner, Fun: fun, Kwarg: kwarg}
	if !r.allowed(call) {
		return nil, errUnanswered
	}
	return r.next(ctx, call)
}

// scrub cleans an answer that is passed on in the master's own shape, where it is not known whose jobs it holds.
func (r *read) scrub(answer any) any {
	answer = normalize.ScrubHistory(answer)
	if !r.call.Caller.Rights().Full() {
		answer = normalize.MaskForOthers(answer)
	}
	return answer
}

// seesPillarOf reports whether the caller may see the inline pillar of an owner's jobs.
func (r *read) seesPillarOf(owner string) bool {
	return r.call.Caller.Rights().Full() || r.call.Caller.Owns(owner)
}

// complete adds the master's id to a runner or wheel job that came from the bus, and reports whether it is known.
func (s *Service) complete(load *normalize.Load) bool {
	switch {
	case load.Kind == api.KindLocal:
	case load.MasterID != "":
		if known := s.learnedID.Load(); known == nil || *known != load.MasterID {
			s.learnedID.Store(new(load.MasterID))
		}
	default:
		load.MasterID = s.masterID()
	}
	return load.Kind == api.KindLocal || load.MasterID != ""
}

// nameMaster adds the master's id to a job that no job cache has. If the id is not known yet, it asks the master.
func (s *Service) nameMaster(ctx context.Context, load *normalize.Load) error {
	if s.complete(load) {
		return nil
	}
	id, err := s.index.ReadRunner(ctx, link.Call{Fun: "config.get", Arg: []any{"id"}})
	if err != nil {
		return err
	}
	load.MasterID = value.Str(id)
	s.learnedID.Store(new(load.MasterID))
	return nil
}

func (s *Service) masterID() string {
	opts := s.config.Current().Opts
	if id := opts.Text("id"); id != "" && !opts.Has("append_domain") {
		return id
	}
	if id := s.learnedID.Load(); id != nil {
		return *id
	}
	return ""
}

// endTime drops a job's end unless the master is set to store it.
func (s *Service) endTime(ended time.Time) time.Time {
	if value.Truthy(s.config.Current().Opts.Get("job_cache_store_endtime")) {
		return ended
	}
	return time.Time{}
}
