//go:build salt

package integration_test

import (
	"database/sql"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi/client"
)

// innerWheel is the step of the job that some releases run inside a wheel call's own.
const innerWheel = "wheel/wheel.key.list"

// scenario plays the recorded steps on a live master.
type scenario struct {
	*lab.Master
	*rt.Recording
	t *testing.T
}

func startScenario(t *testing.T, opts lab.Options) *lab.Master {
	t.Helper()
	file, _ := rt.File(t, "scenario").(*value.Map)
	if opts.Files == nil {
		opts.Files = map[string]string{}
	}
	for name, text := range file.Map("files").Named() {
		opts.Files["srv/salt/"+name] = value.Str(text)
	}
	m, err := lab.StartMaster(t.Context(), opts)
	lab.Check(t, err)
	t.Cleanup(m.Close)
	return m
}

func newScenario(t *testing.T, m *lab.Master) scenario {
	recording := rt.Load(t, "local_cache")
	settings, err := config.Load(m.ConfigDir)
	lab.Check(t, err)
	recording.Name, recording.JIDs = jobcache.Configured(settings).Name, value.NewMap()
	me, err := user.Current()
	lab.Check(t, err)
	for step := range recording.Truth.Named() {
		if job := recording.Truth.Map(step); job.Text("user") == "root" {
			job.Set("user", me.Username)
		}
	}
	recording.Truth.Map("wheel").Set("arg", recording.Truth.Map(innerWheel).Get("arg"))
	return scenario{m, recording, t}
}

// play runs the steps that need the whole fleet, or else those that need cache1 to be down.
func (s scenario) play(down bool) {
	file, _ := rt.File(s.t, "scenario").(*value.Map)
	var steps []any
	for _, step := range rt.Maps(file.Get("steps")) {
		name := step.Text("name")
		if step.Text("via") != "salt-call" && down == (name == "minion_down" || name == "nobody_answers") {
			step.Set("answers", s.Truth.Map(name).Map("returns").Len())
			steps = append(steps, step)
		}
	}
	player, err := os.ReadFile("testdata/returner/play.py")
	lab.Check(s.t, err)
	if !down {
		_, err := s.SaltCall(s.t.Context(), "db1", "test.echo", "from the minion")
		lab.Check(s.t, err)
	}
	out, err := s.Python(s.t.Context(), string(player), s.ConfigDir, string(value.JSON(steps)))
	lab.Check(s.t, err)
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	jids, err := value.ParseJSON([]byte(lines[len(lines)-1]))
	lab.Check(s.t, err)
	for step, jid := range jids.(*value.Map).All() {
		s.JIDs.Set(step, jid)
	}
}

// findSaltCall adds the newest job of salt-call, whose jid only the master knows.
func (s scenario) findSaltCall(c *lab.Client) {
	listing, err := value.ParseJSON(c.Do("GET", "/api/v1/jobs?fun=test.echo", "").Body)
	lab.Check(s.t, err)
	jobs := rt.Maps(listing.(*value.Map).Get("items"))
	s.JIDs.Set("salt_call", "20010203040506070809")
	if i := slices.IndexFunc(jobs, func(job *value.Map) bool { return job.Get("user") == nil }); i >= 0 {
		s.JIDs.Set("salt_call", jobs[i].Get("jid"))
	}
}

// playBefore plays the scenario and then starts a gateway, whose v1 must lack what is given. It leaves cache1 stopped.
func playBefore(t *testing.T, m *lab.Master, options lab.GatewayOptions, lost rt.Losses) *lab.Gateway {
	before := newScenario(t, m)
	before.play(false)
	lab.Check(t, m.StopMinion("cache1"))
	before.play(true)
	g, err := m.StartGateway(t.Context(), options)
	lab.Check(t, err)
	t.Cleanup(g.Close)
	c := g.Login(t, "admin")
	before.findSaltCall(c)
	// Where a wheel call is two jobs, caches store the inner one, and the caller knows the outer.
	if before.JIDs.Has(innerWheel) {
		before.JIDs.Delete("wheel")
	}
	if got := compareWithTruth(t, c, before.Recording); !maps.Equal(got, lost) {
		t.Errorf("the backfill lost %#v, want %v", got, lost)
	}
	return g
}

// playAround is playBefore, and then plays the scenario again while the gateway runs. Of that, v1 must lack nothing.
func playAround(t *testing.T, m *lab.Master, options lab.GatewayOptions, lost rt.Losses) *lab.Gateway {
	g := playBefore(t, m, options, lost)
	c, during := g.Login(t, "admin"), newScenario(t, m)
	during.play(true)
	compareWithTruth(t, c, during.Recording)
	lab.Check(t, m.RestartMinion(t.Context(), "cache1"))
	during.play(false)
	during.findSaltCall(c)
	during.JIDs.Delete(innerWheel)
	if got := compareWithTruth(t, c, during.Recording); len(got) > 0 {
		t.Errorf("jobs that ran in its sight lost %v", got)
	}
	return g
}

// checkFewCalls wants the backfill to have read most of its 30 jobs together.
func checkFewCalls(t *testing.T, g *lab.Gateway) {
	listing := g.Login(t, "admin").Do("GET", "/api/v1/jobs?housekeeping=true&limit=200&kind=runner", "").Body
	single := strings.Count(string(listing), `"fun":"jobs.list_job"`)
	together := strings.Count(string(listing), "slsutil.renderer")
	if single > 6 || together == 0 || together > 3 {
		t.Errorf("the master was asked %d times for one job, and %d times for many", single, together)
	}
}

func TestJobCachesOnSalt(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]rt.Losses{
		"redis":          {"verdict": 20, "expected": 25, "target": 23, "return": 1},
		"pgjsonb":        {"verdict": 20, "expected": 25, "target": 22, "return": 2},
		"ext_redis":      {"job": 4, "verdict": 3, "return": 1},
		"multi_returner": {"verdict": 17, "expected": 23, "target": 23},
	} {
		t.Run(name, func(t *testing.T) {
			site := rt.Load(t, name).Start(t)
			site.AllowWrites(t)
			opts := lab.Options{MasterConfig: site.Settings()}
			if name == "ext_redis" {
				opts.MinionConfig = site.Settings()
			}
			if name == "multi_returner" && lab.Release() == release.Newest {
				lost = rt.Losses{} // It no longer lets a return replace local_cache's load.
			}
			m := startScenario(t, opts)
			g := playAround(t, m, lab.GatewayOptions{}, lost)
			checkReturner(t, m.ConfigDir, true, "is read directly", "It loses")
			admin := apiLogin(t, g, "admin")
			admin.run(`{"client": "runner", "fun": "jobs.last_run", "function": "grains.get"}`, `["<object>"]`)
			admin.run(`{"client": "runner", "fun": "jobs.list_jobs_filter", "count": 1}`,
				`[[{"JID": "<jid>", "<more>": true}]]`)
		})
	}
}

// These stores keep the job's load. Since Salt 3008 their returners are extensions.
func TestMySQLAndInfluxDBOnSalt(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]rt.Losses{
		"mysql":    {"job": 1, "verdict": 9, "expected": 9, "return": 2},
		"influxdb": {"verdict": 8, "expected": 8, "return": 1},
	} {
		t.Run(name, func(t *testing.T) { backfillFromStore(t, name, lost) })
	}
}

func backfillFromStore(t *testing.T, name string, lost rt.Losses) {
	site := rt.Load(t, name).Start(t)
	site.AllowWrites(t)
	m := startScenario(t, lab.Options{MasterConfig: site.Settings()})
	playBefore(t, m, lab.GatewayOptions{}, lost)
	checkReturner(t, m.ConfigDir, true, name+" is read directly")
}

func TestSaltCacheOnSalt(t *testing.T) {
	t.Parallel()
	m := startScenario(t, lab.Options{Release: release.Newest.String(), MasterConfig: "master_job_cache: salt_cache"})
	_, err := m.Command(t.Context(), "salt", "--timeout=120", "--batch-size=1", "[dw]*", "test.true")
	lab.Check(t, err)
	g := playBefore(t, m, lab.GatewayOptions{}, rt.Losses{"verdict": 1, "expected": 1, "target": 24})
	checkReturner(t, m.ConfigDir, true, "salt_cache is read directly", "A listed id that had no key")
	l := &lab.Lab{Master: m, Gateway: g}
	c := jobsAs(t, l, "admin")

	waves := c.page(client.ListJobsParams{Fun: new("test.true")}).Items
	if len(waves) != 1 {
		t.Fatalf("salt -b left the jobs %+v", waves)
	}
	c.verdict(waves[0], "succeeded db1:succeeded web1:succeeded")
	wantJSON(t, "the target of salt -b", waves[0].Tgt, `"[dw]*"`)
	if c.returnOf(waves[0].JID, "web1").ReturnedAt == nil {
		t.Error("a stored return has no time")
	}

	jid := c.submit(`{"tgt": "web1", "fun": "test.sleep", "arg": [4], "timeout": 120}`).JID
	forgeReturn(t, l, jid)
	c.verdict(c.ended(jid), "succeeded web1:succeeded")
	wantJSON(t, "the value of a minion whose return was forged", c.returnOf(jid, "web1").Value, "true")
}

func TestSaltCacheOnAnotherDriver(t *testing.T) {
	t.Parallel()
	m := startScenario(t, lab.Options{
		Release: release.Newest.String(), MasterConfig: "master_job_cache: salt_cache\ncache: mmap_cache",
	})
	// This driver cannot read back the job whose result has integer keys, nor the return that marks a job as
	// salt-call's.
	losses := rt.Losses{"job": 2, "verdict": 3, "expected": 1, "target": 23, "arguments": 23}
	playBefore(t, m, lab.GatewayOptions{}, losses)
	checkReturner(t, m.ConfigDir, true, "salt_cache is read through the master")
}

func TestLocalCacheOnSalt(t *testing.T) {
	t.Parallel()
	m := startScenario(t, lab.Options{SaltAPI: true})
	g := playAround(t, m, lab.GatewayOptions{}, rt.Losses{})
	checkReturner(t, m.ConfigDir, true, "local_cache is read directly")
	checkHistoryEqualsSaltAPI(t, m, g)
}

func TestLocalCacheThroughTheProxyLink(t *testing.T) {
	t.Parallel()
	// A return with bytes ends salt-api's stream while the last two jobs are open, so their silent minions are unknown.
	lost := rt.Losses{rt.LostVerdict: 2}
	playAround(t, startScenario(t, lab.Options{SaltAPI: true}), lab.GatewayOptions{Proxy: true}, lost)
}

func TestReturnerWithoutADirectReader(t *testing.T) {
	t.Parallel()
	m := startScenario(t, lab.Options{
		Release:      "3007.17", // The last series with this returner.
		MasterConfig: "master_job_cache: sqlite3\nsqlite3.database: $ROOT/jobs.db\nsqlite3.timeout: 20",
		Prepare: func(m *lab.Master) error {
			db, err := sql.Open("sqlite", m.Path("jobs.db"))
			lab.Check(t, err)
			_, err = db.Exec(`CREATE TABLE jids (jid TEXT PRIMARY KEY ON CONFLICT IGNORE, load TEXT);
				CREATE TABLE salt_returns (fun TEXT, jid TEXT, id TEXT, fun_args TEXT, date TEXT, ` +
				`full_ret TEXT, success TEXT)`)
			lab.Check(t, err)
			return db.Close()
		},
	})
	lost := rt.Losses{"verdict": 19, "expected": 9, "return": 5, "retcode": 23}
	if os.Getuid() == 0 {
		lost["user"] = 3
	}
	checkFewCalls(t, playAround(t, m, lab.GatewayOptions{}, lost))
	checkReturner(t, m.ConfigDir, true, "sqlite3 is read through the master", "a return's retcode 0 of")
}

func TestCustomReturnerWithTheHelper(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/returner/folder.py")
	lab.Check(t, err)
	m := startScenario(t, lab.Options{
		Files: map[string]string{"srv/salt/_returners/folder.py": string(source)},
		Prepare: func(m *lab.Master) error {
			_, err := extension.Install(m.Path("srv/salt"), false)
			return err
		},
	})
	_, err = m.SaltRun(t.Context(), "saltutil.sync_all")
	lab.Check(t, err)
	lab.Check(t, m.Configure("master_job_cache: folder"))
	lab.Check(t, m.Restart(t.Context()))
	checkFewCalls(t, playAround(t, m, lab.GatewayOptions{}, rt.Losses{}))
	checkReturner(t, m.ConfigDir, true, "folder is read through the master")
}
