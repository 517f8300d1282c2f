package faults_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// A mark is the argument that tells one request's job from all others. It is also a time to sleep for.
var (
	marks    atomic.Int64
	markForm = regexp.MustCompile(`0\.1000\d{7}`)
)

func newMark() string { return fmt.Sprintf("0.1000%07d", marks.Add(1)) }

// way is one way to run a job. Its body takes the mark.
type way struct{ route, body string }

var (
	v1Async      = way{"POST /api/v1/jobs", `{"fun": "test.echo", "arg": [%q], "tgt": "*"}`}
	v1Wait       = way{"POST /api/v1/jobs", `{"fun": "test.echo", "arg": [%q], "tgt": "*", "wait": true}`}
	v1Slow       = way{"POST /api/v1/jobs", `{"fun": "cmd.run", "arg": ["sleep %s"], "tgt": "*"}`}
	v1Rollout    = way{"POST /api/v1/rollouts", `{"fun": "test.echo", "arg": [%q], "tgt": "*", "batch_size": 1}`}
	dialectAsync = way{"POST /", `{"client": "local_async", "fun": "test.echo", "arg": [%q], "tgt": "*"}`}
	dialectWait  = way{"POST /", `{"client": "local", "fun": "test.echo", "arg": [%q], "tgt": "*"}`}
)

// attempt is a request for a job, with what its caller was told.
type attempt struct {
	way
	mark string
	answer
}

func (c caller) attempt(w way) attempt {
	mark := newMark()
	return attempt{w, mark, c.try(w.route, fmt.Sprintf(w.body, mark))}
}

// inDoubt reports whether the caller was left to think that the job may have run.
func (a attempt) inDoubt() bool {
	return a.err != nil || a.code() == api.OutcomeUnknown ||
		a.route == "POST /" && a.Status == http.StatusInternalServerError
}

// publication is a job as the master has stored it.
type publication struct {
	jid string
	// minions were targeted, and those in answered have a stored return. Both are sorted.
	minions, answered []string
}

// ledger is what the master really published, by mark. It is read from the job cache, not through saltgate.
type ledger map[string][]publication

func readLedger(t *testing.T, m *lab.Master) ledger {
	t.Helper()
	read := func(path string) any {
		packed, _ := os.ReadFile(path) // A job that is just being stored is left out.
		v, _ := value.Unpack(packed)
		return v
	}
	folders, err := filepath.Glob(filepath.Join(jobCache(m), "*", "*"))
	lab.Check(t, err)
	all := ledger{}
	for _, folder := range folders {
		load, _ := read(filepath.Join(folder, ".load.p")).(*value.Map)
		if mark := markForm.FindString(value.Repr(load.Get("arg"))); mark != "" {
			p := publication{jid: load.Text("jid"), minions: value.Strings(read(filepath.Join(folder, ".minions.p")))}
			slices.Sort(p.minions)
			p.answered = slices.DeleteFunc(slices.Clone(p.minions), func(minion string) bool {
				return read(filepath.Join(folder, minion, "return.p")) == nil
			})
			all[mark] = append(all[mark], p)
		}
	}
	return all
}

func jobCache(m *lab.Master) string {
	return filepath.Join(m.ConfigDir, "var/cache/salt/master/jobs")
}

// judge checks that an answer was true, and that no minion got the job twice.
func (l ledger) judge(t *testing.T, a attempt) {
	t.Helper()
	published, got := l[a.mark], map[string]bool{}
	for _, p := range published {
		for _, minion := range p.minions {
			if got[minion] {
				t.Errorf("%s %s reached %s twice: %v", a.route, a.mark, minion, published)
			}
			got[minion] = true
		}
	}
	switch {
	case a.inDoubt(), a.ok() && a.way == v1Rollout:
	case a.ok() && (len(published) != 1 || a.jid() != "" && a.jid() != published[0].jid):
		t.Errorf("%s %s was accepted with %v, and the master published %v", a.route, a.mark, a.answer, published)
	case !a.ok() && (!a.turnedAway() || len(published) > 0):
		t.Errorf("%s %s was refused with %v, and the master published %v", a.route, a.mark, a.answer, published)
	}
}

// awaitRecovery waits until jobs run again.
func (c caller) awaitRecovery() {
	c.t.Helper()
	lab.Eventually(c.t, "jobs to run again", func() bool {
		a := c.attempt(v1Wait)
		return a.ok() && must[api.Job](c, "GET /api/v1/jobs/"+a.jid(), "").Status == api.JobSucceeded
	})
}

// awaitMinions waits until few jobs are running. A real minion that is sent jobs faster than it forks falls
// so far behind that it is rightly judged silent.
func (c caller) awaitMinions() {
	c.t.Helper()
	lab.Eventually(c.t, "the minions to catch up", func() bool {
		return len(listAll[api.Job](c, "/jobs?status=running")) < 10
	})
}

// awaitRest waits until the history agrees with the job cache, and nothing is running.
func (c caller) awaitRest() {
	c.t.Helper()
	lab.Eventually(c.t, "the history to be current", func() bool {
		return must[api.HistoryStatus](c, "GET /api/v1/stats/history", "").Current
	})
	var running []api.Job
	defer func() {
		if len(running) > 0 {
			shown, _ := json.Marshal(running[0])
			c.t.Logf("%d jobs are still running, such as %.2000s", len(running), shown)
		}
	}()
	lab.Eventually(c.t, "every job to be over", func() bool {
		running = listAll[api.Job](c, "/jobs?status=running")
		return len(running) == 0
	})
}
