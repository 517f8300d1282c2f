package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// rollouts drives /rollouts as one user.
type rollouts struct {
	*lab.Client
	t *testing.T
}

func rolloutsOf(t *testing.T, l *lab.Lab, user string) rollouts { return rollouts{l.Login(t, user), t} }

func (r rollouts) call(method, path, body string, headers ...string) (rollout api.Rollout) {
	r.t.Helper()
	response := r.Do(method, "/api/v1/rollouts"+path, body, headers...)
	if response.Status >= http.StatusMultipleChoices {
		r.t.Fatalf("%s %s: %s", method, path, response.Body)
	}
	lab.Check(r.t, json.Unmarshal(response.Body, &rollout))
	return rollout
}

func (r rollouts) until(id string, reached func(api.Rollout) bool) (rollout api.Rollout) {
	r.t.Helper()
	lab.Eventually(r.t, "the rollout to advance", func() bool {
		rollout = r.call("GET", "/"+id, "")
		return reached(rollout)
	})
	return rollout
}

func stopped(r api.Rollout) bool { return r.EndedAt != nil }

func firstWaveOver(r api.Rollout) bool {
	return len(r.Waves) > 0 && r.Waves[0].Status != api.JobRunning
}

// want compares a rollout with its outline: the status, each wave, then the minions that have not started.
func (r rollouts) want(rollout api.Rollout, outline string) {
	r.t.Helper()
	got := string(rollout.Status)
	for _, wave := range rollout.Waves {
		got += fmt.Sprintf(" %s:%s", strings.Join(wave.Minions, "+"), wave.Status)
	}
	got += fmt.Sprint(" ", rollout.NotStarted)
	if got != outline {
		r.t.Errorf("the rollout is\n  %s\nand not\n  %s", got, outline)
	}
}

// wantTargets checks the targets of every job of the rollout that the master has seen, oldest first.
func (r rollouts) wantTargets(rollout api.Rollout, want ...string) {
	r.t.Helper()
	var list api.JobList
	listed := r.Do("GET", "/api/v1/jobs?fun="+rollout.Fun+"&metadata=saltgate_rollout="+rollout.ID, "").Body
	lab.Check(r.t, json.Unmarshal(listed, &list))
	var got []string
	for _, job := range slices.Backward(list.Items) {
		got = append(got, *job.Tgt)
		if *job.User != rollout.User {
			r.t.Errorf("a wave was sent as %s", *job.User)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the jobs went to %q, want %q", got, want)
	}
}

func TestRolloutRunsEachMinionOnce(t *testing.T) {
	r := rolloutsOf(t, lab.Shared(t), "admin")
	const body = `{"tgt": "env:prod", "match": "grain", "fun": "test.arg", ` +
		`"kwarg": {"password": "hunter2", "pillar": {"a": "b"}}, ` +
		`"batch_size": "67%", "wait": true}`
	rollout := r.call("POST", "", body, "Idempotency-Key: once")
	r.want(rollout, "succeeded cache1+db1:succeeded web1:succeeded []")
	if again := r.call("POST", "", body, "Idempotency-Key: once"); again.ID != rollout.ID {
		t.Error("the same key made a second rollout")
	}
	r.wantTargets(rollout, "cache1,db1", "web1")
	wantProblem(t, r.Do("POST", "/api/v1/rollouts", strings.Replace(body, "67%", "1", 1), "Idempotency-Key: once"),
		api.Conflict, "different rollout")
	wantProblem(t, r.Do("POST", "/api/v1/rollouts/"+rollout.ID+"/resume", ""), api.Conflict, "no minion left")

	viewer, webops := rolloutsOf(t, lab.Shared(t), "viewer"), rolloutsOf(t, lab.Shared(t), "webops")
	own, others := string(rollout.Kwarg), string(viewer.call("GET", "/"+rollout.ID, "").Kwarg)
	if own != `{"password":"********","pillar":{"a":"b"}}` || others != `{"password":"********","pillar":"********"}` {
		t.Errorf("the owner sees %s, and others %s", own, others)
	}
	wantProblem(t, viewer.Do("POST", "/api/v1/rollouts/"+rollout.ID+"/cancel", ""), api.Forbidden, "kill_job")
	wantProblem(t, viewer.Do("POST", "/api/v1/rollouts/"+rollout.ID+"/resume", ""), api.Forbidden, "owner")
	wantProblem(t, webops.Do("GET", "/api/v1/rollouts/"+rollout.ID, ""), api.NotFound, "no rollout")
	for user, listed := range map[*lab.Client]bool{viewer.Client: true, webops.Client: false} {
		if strings.Contains(string(user.Do("GET", "/api/v1/rollouts", "").Body), rollout.ID) != listed {
			t.Errorf("being listed is not %v", listed)
		}
	}
}

// Without its data cache, the master expects every minion to answer any compound target, or on recent releases none.
func TestRolloutLeavesAloneMinionsThatTheTargetExcludes(t *testing.T) {
	t.Parallel()
	r := rolloutsOf(t, lab.Start(t, lab.Options{Minions: 2, MasterConfig: "minion_data_cache: False"}), "admin")
	const job = `{"tgt_type": "compound", "fun": "test.true", "batch_size": 1, "wait": true, "tgt": `
	const allButDB = job + `"* and not db1"}`
	if lab.Release().Targeting(nil).Rules.GuessesCompounds {
		r.want(r.call("POST", "", allButDB), "succeeded web1:succeeded []")
	} else {
		wantProblem(t, r.Do("POST", "/api/v1/rollouts", allButDB), api.NoMatch, "")
	}
	// A master of 3008 expects both of these, and neither takes the glob for its own.
	refused := r.Do("POST", "/api/v1/rollouts", `{"tgt": "web1,db1", "fun": "test.true", "batch_size": 1}`)
	if refused.Status < http.StatusBadRequest {
		t.Errorf("a glob with a comma started %s", refused.Body)
	}
	wantProblem(t, r.Do("POST", "/api/v1/rollouts", job+`"web9*"}`), api.NoMatch, "")
}

func TestRolloutRefusals(t *testing.T) {
	c := lab.Shared(t).Login(t, "webops")
	for fields, want := range map[string]api.Problem{
		`"tgt": "web*", "batch_size": 0`:                      {Code: api.InvalidRequest, Detail: "batch size"},
		`"tgt": "web*", "batch_size": 1, "pause": -1`:         {Code: api.InvalidRequest, Detail: "pause"},
		`"tgt": "web*", "batch_size": 1, "failure_limit": -1`: {Code: api.InvalidRequest, Detail: "failure_limit"},
		`"kind": "runner", "batch_size": 1`:                   {Code: api.InvalidRequest, Detail: "local"},
		`"tgt": "web*"`: {
			Code: api.InvalidRequest, Detail: `"batch_size" is required`,
		},
		`"tgt": "web9*", "batch_size": 1`: {Code: api.NoMatch},
		`"tgt": "*", "batch_size": 1`:     {Code: api.Forbidden, Detail: "test.ping"},
		`"tgt": "web*", "batch_size": 1`:  {Code: api.Forbidden},
	} {
		wantProblem(t, c.Do("POST", "/api/v1/rollouts", `{"fun": "cmd.run", "arg": ["true"], `+fields+`}`),
			want.Code, want.Detail)
	}
	// These are refused before the ping, which this caller may not send.
	for _, fun := range []string{`""`, `[]`, `5`} {
		wantProblem(t, c.Do("POST", "/api/v1/rollouts", `{"tgt": "*", "batch_size": 1, "fun": `+fun+`}`),
			api.InvalidRequest, "fun")
	}
	if list := string(c.Do("GET", "/api/v1/rollouts", "").Body); strings.Contains(list, "cmd.run") {
		t.Errorf("a refused rollout is listed: %s", list)
	}
}

func TestRolloutStopsAtItsFailureLimit(t *testing.T) {
	r := rolloutsOf(t, lab.Shared(t), "admin")
	rollout := r.call("POST", "",
		`{"tgt": "*", "fun": "cmd.run", "arg": ["false"], "batch_size": 1, "failure_limit": 1, "wait": true}`)
	r.want(rollout, "failed cache1:failed db1:failed [web1]")
	r.call("POST", "/"+rollout.ID+"/resume", "")
	r.want(r.call("GET", "/"+rollout.ID+"?wait=60", ""), "failed cache1:failed db1:failed web1:failed []")
}

func TestRolloutThroughInterruptions(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{MasterConfig: "gather_job_timeout: 3"})
	const slowly = `{"tgt": "*", "fun": "test.echo", "arg": ["x"], "batch_size": 1, "pause": 3}`
	const allRan = "succeeded cache1:succeeded db1:succeeded web1:succeeded []"

	t.Run("cancel, logout and resume", func(t *testing.T) {
		first, r := rolloutsOf(t, l, "admin"), rolloutsOf(t, l, "admin")
		id := r.call("POST", "", slowly).ID
		r.call("POST", "/"+id+"/cancel", "")
		r.want(r.until(id, stopped), "cancelled cache1:succeeded [db1 web1]")
		first.call("POST", "/"+id+"/resume", "")
		first.Do("POST", "/api/v1/logout", "")
		if rollout := r.until(id, stopped); rollout.Status != api.RolloutNeedsLogin {
			t.Errorf("after its login ended the rollout is %s", rollout.Status)
		}
		r.call("POST", "/"+id+"/resume", "")
		r.want(r.until(id, stopped), allRan)
		r.wantTargets(r.until(id, stopped), "cache1", "db1", "web1")
	})

	t.Run("a crash in a wave and another in a pause", func(t *testing.T) {
		r := rolloutsOf(t, l, "admin")
		id := r.call("POST", "", `{"tgt": "*", "fun": "test.sleep", "arg": [1], "batch_size": 1, "pause": 1}`).ID
		for range 2 {
			l.Gateway.Kill()
			lab.Check(t, l.Gateway.Restart(t.Context()))
			r.until(id, firstWaveOver)
		}
		r.want(r.until(id, stopped), allRan)
		r.wantTargets(r.until(id, stopped), "cache1", "db1", "web1")
	})

	t.Run("silence counts", func(t *testing.T) {
		r := rolloutsOf(t, l, "admin")
		lab.Check(t, l.StopMinion("db1"))
		byID := r.call("POST", "", `{"tgt": "*", "fun": "test.true", "batch_size": 1, "timeout": 1}`)
		byGrain := r.call("POST", "",
			`{"tgt": "env:prod", "tgt_type": "grain", "fun": "test.true", "batch_size": 1, "timeout": 1, "wait": true}`)
		r.want(r.until(byID.ID, stopped), "incomplete cache1:succeeded db1:incomplete [web1]")
		r.want(byGrain, "incomplete [cache1 web1]")
		if !slices.Equal(byGrain.LeftOut, []string{"db1"}) || byGrain.Reason == nil || byGrain.EndedAt == nil {
			t.Errorf("left out are %v, for the reason %v", byGrain.LeftOut, byGrain.Reason)
		}
		r.wantTargets(byGrain)
		r.call("POST", "/"+byGrain.ID+"/resume", "")
		r.want(r.until(byGrain.ID, stopped), "incomplete cache1:succeeded web1:succeeded []")

		const limitOfOne = `{"tgt": "env:prod", "tgt_type": "grain", "batch_size": 1, "failure_limit": 1, ` +
			`"timeout": 1, "wait": true, "fun": "cmd.run", "arg": `
		r.want(r.call("POST", "", limitOfOne+`["true"]}`), "incomplete cache1:succeeded web1:succeeded []")
		r.want(r.call("POST", "", limitOfOne+`["false"]}`), "failed cache1:failed [web1]")
		r.want(r.call("POST", "", `{"tgt": ["web1", "ghost"], "tgt_type": "list", "fun": "test.true", `+
			`"batch_size": 1, "wait": true}`), "incomplete web1:succeeded []")
	})
}

// Only the simulator can lose an acknowledgement.
func TestRolloutNeverResendsAnUnacknowledgedWave(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Simulator: true, Gateway: lab.GatewayOptions{Args: []string{"--master-timeout=2s"}}})
	r := rolloutsOf(t, l, "admin")
	l.Sim.SwallowAck("test.true")
	r.want(r.call("POST", "", `{"tgt": "*", "fun": "test.true", "batch_size": 2, "wait": true}`),
		"succeeded cache1+db1:succeeded web1:succeeded []")
	for _, minion := range l.Minions {
		if runs := l.Sim.Runs(minion, "test.true"); runs != 1 {
			t.Errorf("%s ran it %d times", minion, runs)
		}
	}
}
