package faults_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// gauge is a figure of /metrics that must stay flat: within a tenth of itself, and its noise.
type gauge struct {
	name  string
	noise float64
	// settles is how long the figure rightly grows, as caches fill.
	settles time.Duration
}

var gauges = []gauge{
	{"go_goroutines", 12, 0}, {"process_open_fds", 12, 0},
	// The next collection's goal follows the live heap, and unlike the heap in use it has no sawtooth.
	{"go_memstats_next_gc_bytes", 12 << 20, 6 * time.Minute},
	{"process_resident_memory_bytes", 24 << 20, 6 * time.Minute},
}

// soak is a light load on every kind of route.
type soak struct {
	caller
	lab      *lab.Lab
	requests atomic.Int64
}

// TestSoak runs for SOAK_TIME. It compares the last quarter of that time with the second, after caches have filled.
func TestSoak(t *testing.T) {
	t.Parallel()
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SOAK_TIME"), "8s"))
	lab.Check(t, err)
	l := lab.Start(t, lab.Options{
		Minions: 10, Simulator: true, Files: someFiles,
		MasterConfig: fmt.Sprintf("keep_jobs_seconds: %.0f", jobLife.Seconds()),
		Gateway:      lab.GatewayOptions{Args: []string{"--reconcile-every", "20s"}},
	})
	s := &soak{caller: login(t, l.Gateway, "admin"), lab: l}
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for name, w := range s.work(documented(t)) {
		workers.Go(func() {
			for random, tick := seeded(name), time.Tick(w.every); ctx.Err() == nil; {
				select {
				case <-tick:
					w.do(random)
				case <-ctx.Done():
				}
			}
		})
	}

	const quarter = 15
	samples := map[string][]float64{}
	for range 4 * quarter {
		time.Sleep(length / (4 * quarter))
		for _, g := range gauges {
			samples[g.name] = append(samples[g.name], s.metric(g.name))
		}
	}
	for _, g := range gauges {
		var medians []float64
		for part := range slices.Chunk(samples[g.name], quarter) {
			medians = append(medians, slices.Sorted(slices.Values(part))[quarter/2])
		}
		t.Logf("%s by quarter: %.0f", g.name, medians)
		if length/4 >= g.settles && medians[3] > 1.1*medians[1]+g.noise {
			t.Errorf("%s grows", g.name)
		}
	}
	t.Logf("%d requests in %v", s.requests.Load(), length)
}

type worker struct {
	every time.Duration
	do    func(*rand.Rand)
}

func (s *soak) work(operations []operation) map[string]worker {
	values := realValues(s.caller)
	reads := slices.DeleteFunc(operations, func(o operation) bool {
		return o.method != http.MethodGet && !strings.HasSuffix(o.path, "/preview")
	})
	return map[string]worker{
		"reads": {time.Second / 10, func(random *rand.Rand) {
			r := generator{Rand: random, real: values, oddity: 0.05}.request(pick(random, reads...))
			if a := s.tryGenerated(r); a.err != nil || a.Status >= http.StatusInternalServerError {
				s.t.Errorf("%.300s: %v", r.route, a)
			}
			s.requests.Add(1)
		}},
		"jobs":    {time.Second / 3, s.runJob},
		"others":  {time.Second / 3, s.callOthers},
		"logins":  {time.Second, s.logInAndOut},
		"streams": {time.Second / 2, s.listenBriefly},
		"files": {2 * time.Second, func(random *rand.Rand) {
			if err := s.lab.WriteFile(fmt.Sprintf("srv/salt/changing/%d", random.IntN(20)), newMark()); err != nil {
				s.t.Error(err)
			}
		}},
		// So many events fill what is kept for resuming within the first quarter of a full run.
		"bus": {time.Second / 10, func(*rand.Rand) {
			for range 10 {
				s.lab.Sim.Fire("salt/beacon/web1/load", value.NewMap("id", "web1", "1m", 0.5))
			}
		}},
		"the master's cleaning": {jobLife / 4, s.cleanJobCache},
	}
}

func (s *soak) call(c caller, route, body string) answer {
	a := c.try(route, body)
	s.requests.Add(1)
	if !a.ok() {
		s.t.Errorf("%s %s: %v", route, body, a)
	}
	return a
}

func (s *soak) runJob(random *rand.Rand) {
	w := pick(random, v1Async, v1Wait, v1Slow, dialectAsync, dialectWait,
		way{"POST /api/v1/rollouts", `{"fun": "test.echo", "arg": [%q], "tgt": "web*", "batch_size": "50%%"}`},
		way{"POST /api/v1/jobs", `{"fun": "state.apply", "tgt": "web*", "metadata": {"mark": %q}}`},
		way{"POST /api/v1/jobs", `{"kind": "runner", "fun": "test.arg", "arg": [%q], "wait": true}`},
		way{"POST /", `{"client": "local_batch", "batch": "50%%", "fun": "test.echo", "arg": [%q], "tgt": "web*"}`})
	if jid := s.call(s.caller, w.route, fmt.Sprintf(w.body, newMark())).jid(); jid != "" {
		route := "GET " + pick(random, "/jobs/"+jid, "/api/v1/jobs/"+jid+"?wait=1", "/api/v1/jobs/"+jid+"/returns")
		s.call(s.caller, route, "")
	}
}

func (s *soak) callOthers(random *rand.Rand) {
	w := pick(random, way{"GET /jobs", ""}, way{"GET /keys", ""}, way{"GET /minions/web1", ""},
		way{"GET /stats", ""}, way{"POST /hook/soak", `{"a": 1}`},
		way{"POST /", `{"client": "wheel", "fun": "key.list_all"}`},
		way{"POST /", `{"client": "runner", "fun": "fileserver.file_list"}`},
		way{"GET /ui/", ""}, way{"GET /docs/", ""}, way{"GET /openapi.json", ""}, way{"GET /readyz", ""})
	s.call(s.caller, w.route, w.body)
}

func (s *soak) logInAndOut(*rand.Rand) {
	own := caller{s.lab.Gateway.Anonymous(s.t), s.t, s.url}
	login := s.call(own, "POST /api/v1/login", `{"username": "webops", "password": "webops"}`)
	own.Token = decoded[api.Login](login).Token
	token := decoded[api.Token](s.call(own, "POST /api/v1/tokens", `{"name": "soak"}`))
	s.call(own, "GET /api/v1/minions", "")
	s.call(own, "DELETE /api/v1/tokens/"+token.ID, "")
	s.call(own, "POST /api/v1/logout", "")
}

// listenBriefly opens a stream of any kind, and drops it without a goodbye.
func (s *soak) listenBriefly(random *rand.Rand) {
	ctx, hangUp := context.WithCancel(s.t.Context())
	defer hangUp()
	s.requests.Add(1)
	path := pick(random, "/api/v1/events", "/api/v1/events?type=raw", "/events", "/all_events/"+s.Token)
	var events io.Reader
	if strings.HasPrefix(path, "/all_events") {
		socket, _, err := websocket.Dial(ctx, s.url+path, nil) //nolint:bodyclose // The library does.
		if err == nil {
			err = socket.Write(ctx, websocket.MessageText, []byte("websocket client ready"))
		}
		if err != nil {
			s.t.Error(err)
			return
		}
		defer socket.CloseNow() //nolint:errcheck // It has been dropped by then.
		events = websocket.NetConn(ctx, socket, websocket.MessageText)
	} else {
		response, err := s.open(ctx, "GET "+path, nil)
		if err != nil || response.StatusCode != http.StatusOK {
			s.t.Errorf("%s: %v, %v", path, response, err)
			return
		}
		defer response.Body.Close()
		events = response.Body
	}
	time.AfterFunc(time.Duration(random.IntN(1000))*time.Millisecond, hangUp)
	_, _ = io.Copy(io.Discard, events)
}

// jobLife is short, so that as many jobs expire as start.
const jobLife = 2 * time.Minute

func (s *soak) cleanJobCache(*rand.Rand) {
	folders, _ := filepath.Glob(filepath.Join(jobCache(s.lab.Master), "*", "*")) // The pattern is well formed.
	for _, folder := range folders {
		if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > jobLife {
			_ = os.RemoveAll(folder) // What is left goes at the next turn.
		}
	}
}
