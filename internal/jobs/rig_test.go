package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// rig is a service over a real index, with a master and a job cache that do what the test scripts.
// It is for orders of events that no running master can be made to produce.
type rig struct {
	*Service
	tracker    *tracker
	reconciler *reconciler
	link.Link
	t     *testing.T
	admin *auth.Caller
	stop  func()

	mu sync.Mutex
	// publish answers a caller's publish. Our own are acknowledged, and kept in probes.
	publish func(link.Publication) (link.Ack, error)
	probes  []link.Publication
	lastJID time.Time
	// denied names a function that our own account may not run.
	denied string

	fleet target.Fleet

	cached   map[string]normalize.Record
	cacheErr error
	partial  bool
	indirect bool
	listings int
	heard    []string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, settings string) *rig {
	t.Helper()
	m, err := config.Parse("netapi_enable_clients: [local]\nexternal_auth: {file: {admin: ['.*', '@jobs']}}\n" + settings)
	check(t, err)
	db := storetest.Chosen(t)
	r := &rig{t: t, cached: map[string]normalize.Record{}}
	r.admin = auth.NewCaller(link.Token{Name: "admin", Eauth: "file", Value: "t"}, func() *value.Map { return m.Opts })
	r.start(Options{
		Link: r, Config: config.NewSource(m), DB: db, Log: slog.New(slog.DiscardHandler), ReconcileEvery: time.Hour,
		OpenCache:   func(link.Reader) jobcache.Reader { return rigCache{r} },
		Fleet:       func(context.Context) (target.Fleet, error) { return r.fleet, nil },
		CheckTarget: func(*target.Target) error { return nil },
		OnReturn:    func(_ normalize.Load, ret normalize.Return) { r.with(func() { r.heard = append(r.heard, ret.Minion) }) },
	})
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) start(o Options) {
	var err error
	r.Service, err = Open(r.t.Context(), o)
	check(r.t, err)
	r.tracker, r.reconciler = r.tracking.(*indexer).tracker, r.tracking.(*indexer).reconciler
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	r.Listener().Connected()
	r.reconcile()
}

func (r *rig) restart() { r.stop(); r.start(r.Options) }

func (r *rig) reconcile() { r.reconciler.await(r.t.Context()) }

func (r *rig) with(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

func (r *rig) newJID() (jid string) {
	r.with(func() {
		r.lastJID = later(time.Now(), r.lastJID.Add(time.Microsecond))
		jid = normalize.JIDAt(r.lastJID)
	})
	return jid
}

func (r *rig) Publish(_ context.Context, as link.Identity, p link.Publication) (link.Ack, error) {
	if !as.IsSelf() {
		return r.publish(p)
	}
	var denied bool
	r.with(func() { r.probes, denied = append(r.probes, p), p.Fun == r.denied })
	if denied {
		return link.Ack{}, api.MasterError.Errorf("denied")
	}
	return link.Ack{JID: r.newJID(), Minions: value.Strings(p.Tgt)}, nil
}

func (r *rig) fire(tag string, pairs ...any) {
	r.Listener().Event(link.Event{Tag: tag, Data: value.NewMap(pairs...)})
}

func (r *rig) announce(jid string, minions ...string) {
	r.fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", "*", "user", "ann", "minions", value.FromStrings(minions))
}

func (r *rig) answer(jid, minion string, result any, more ...any) {
	data := value.NewMap("id", minion, "fun", "test.ping", "return", result, "retcode", int64(0))
	for key, v := range value.NewMap(more...).All() {
		data.Set(key, v)
	}
	r.Listener().Event(link.Event{Tag: "salt/job/" + jid + "/ret/" + minion, Data: data})
}

// store puts a job for web1 and db1 in the cache, with an answer from each of the given minions.
func (r *rig) store(jid string, metadata any, answering ...string) {
	record := normalize.Record{Load: normalize.ParseLoad(jid, value.NewMap(
		"fun", "test.ping", "arg", []any{}, "tgt", "*", "user", "admin", "minions", []any{"db1", "web1"}, "metadata", metadata))}
	for _, minion := range answering {
		record.Returns = append(record.Returns, normalize.Return{Minion: minion, Value: "stored", Retcode: int64(0)})
	}
	r.with(func() { r.cached[jid] = record })
}

// state describes a job as in "failed db1:failed web1:succeeded", or gives "absent".
func (r *rig) state(jid string) string {
	r.t.Helper()
	job, err := r.Job(r.t.Context(), r.admin, jid, 0)
	if errors.Is(err, api.NotFound) {
		return "absent"
	}
	check(r.t, err)
	returns, err := r.Returns(r.t.Context(), r.admin, jid, ReturnQuery{Limit: 10})
	check(r.t, err)
	state := string(job.Status)
	for _, ret := range returns.Items {
		state += " " + ret.Minion + ":" + string(ret.Status)
	}
	return state
}

func (r *rig) want(jid, state string) {
	r.t.Helper()
	if got := r.state(jid); got != state {
		r.t.Fatalf("the job is %q, want %q", got, state)
	}
}

func (r *rig) eventually(jid, state string) {
	r.t.Helper()
	r.until(func() bool { return r.state(jid) == state })
	r.want(jid, state)
}

func (r *rig) until(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *rig) probesSoFar() (probes []link.Publication) {
	r.with(func() { probes = slices.Clone(r.probes) })
	return probes
}

type rigCache struct{ *rig }

func (c rigCache) Close() error { return nil }

func (c rigCache) Direct() (direct bool) {
	c.with(func() { direct = !c.indirect })
	return direct
}

func (c rigCache) List(context.Context) (listing jobcache.Listing, err error) {
	c.with(func() {
		c.listings++
		listing, err = jobcache.Listing{JIDs: slices.Sorted(maps.Keys(c.cached)), Partial: c.partial}, c.cacheErr
	})
	slices.Reverse(listing.JIDs)
	return listing, err
}

func (c rigCache) Read(_ context.Context, jids []string) (batch jobcache.Batch, err error) {
	c.with(func() {
		for _, jid := range jids {
			if record, ok := c.cached[jid]; ok && record.Load.JID != "" && c.cacheErr == nil {
				batch.Records = append(batch.Records, record)
			}
		}
		batch.Skipped, err = len(jids)-len(batch.Records), c.cacheErr
	})
	return batch, err
}
