package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
)

const (
	ping        = `"tgt": "web1", "fun": "test.ping", "timeout": 60`
	threeInTurn = `"tgt": ["web1", "db1", "cache1"], "tgt_type": "list", "fun": "test.ping"`
	wheelCall   = `{"client": "wheel", "fun": "key.print", "match": "web1"}`
	wheelJob    = `{"kind": "wheel", "fun": "key.print", "kwarg": {"match": "web1"}, "wait": true}`
)

var (
	succeeded = decoded(func(job api.Job) bool { return job.Status == api.JobSucceeded && job.Counts.Succeeded == 1 })
	accepted  = contains(`"jid":"2`, `"expected":1`)
)

// startCases are the ways to start a job in v1, on either link.
func (s *site) startCases(v1 *endpoint) []comparison {
	echo := `"tgt": "web1", "fun": "test.echo", "arg": [` + s.text() + `]`
	waited, async := `{"client": "local", `+echo+`}`, `{"client": "local_async", `+ping+`}`
	echoed, published := contains(`"web1": `+s.text()), contains(`"jid": "2`, `["web1"]`)
	return []comparison{{
		Name: "`POST /jobs`: an asynchronous job", Aim: faster(4).and(throughput(4)),
		Calls: 32, Budget: 6 * time.Second, Starts: true, Leaves: true,
		Ours: v1.post("/jobs", "{"+ping+"}", accepted),
		Peer: s.SaltAPI.post("/", async, published), Tornado: s.Tornado.post("/", async, published),
	}, {
		Name: "`POST /jobs`: waiting for a minion", Calls: 48, Budget: 2 * time.Second, Starts: true,
		Ours: v1.post("/jobs", `{"wait": true, `+echo+`}`, succeeded),
		Peer: s.SaltAPI.post("/", waited, echoed), Tornado: s.Tornado.post("/", waited, echoed),
	}, {
		Name: "`POST /jobs`: a wheel call", Aim: throughput(2), Starts: true,
		Ours: v1.post("/jobs", wheelJob, succeeded),
		Peer: s.SaltAPI.post("/", wheelCall, contains(`"success": true`)),
	}}
}

func (s *site) jobCases(ctx context.Context) ([]comparison, error) {
	var job api.Job
	var rollout api.Rollout
	const waves = `{"batch_size": 1, "wait": true, ` + threeInTurn + `}`
	err := errors.Join(
		s.V1.decode(ctx, http.MethodPost, "/jobs", `{"wait": true, `+ping+`}`, &job),
		s.V1.decode(ctx, http.MethodPost, "/rollouts", waves, &rollout), s.warmWheel(ctx),
		s.V1.decode(ctx, http.MethodGet, "/functions?minion=web1", "", new(api.FunctionList)))
	killed := contains(`"fun":"saltutil.kill_job"`)
	kill := s.V1.prepared(http.MethodPost, "/jobs/JID/kill", killed, func(ctx context.Context) (call, error) {
		var asleep api.Job
		err := s.V1.decode(ctx, http.MethodPost, "/jobs", `{"tgt": "web1", "fun": "test.sleep", "arg": [1]}`, &asleep)
		return s.V1.calling(http.MethodPost, "/jobs/"+asleep.JID+"/kill", ""), err
	})
	rolledOut := contains(`"status":"succeeded"`, `"succeeded":3`)
	// salt-api's batches pause between their waves.
	batch := s.SaltAPI.post("/", `{"client": "local_batch", "batch": "1", `+threeInTurn+`}`, counts(": true", 3))
	return append(s.startCases(s.V1), []comparison{
		alone("`POST /arguments/preview`", s.V1.post("/arguments/preview",
			`{"words": ["nginx", "test=True"]}`, contains(`"keyword":"test","json":"true"`))),
		alone("`POST /arguments/preview`, checked", s.V1.post("/arguments/preview",
			`{"fun": "state.apply", "words": ["nginx", "tset=True"]}`, contains(`"fix":["test=True"]`))),
		alone("`GET /jobs/{jid}/actions`", s.V1.get("/jobs/"+job.JID+"/actions", contains(`"on":"all"`))),
		{
			Name: "`POST /jobs/{jid}/rerun`", Ours: s.V1.post("/jobs/"+job.JID+"/rerun", `{"on": "all"}`, accepted),
			Serial: true, Calls: 8, Leaves: true,
		},
		{Name: "`POST /jobs/{jid}/kill`", Ours: kill, Serial: true, Calls: minCalls, Leaves: true},
		beside("`POST /rollouts`: three waves", s.V1.post("/rollouts", waves, rolledOut), batch, nil),
		alone("`GET /rollouts`", s.V1.get("/rollouts", contains(rollout.ID))),
		alone("`GET /rollouts/{id}`", s.V1.get("/rollouts/"+rollout.ID, rolledOut)),
		{
			Name:   "`POST /rollouts/{id}/cancel`",
			Ours:   s.steerRollout("cancel", `"pause": 3600, "fun": "test.ping"`, `"id":"2`),
			Serial: true, Calls: minCalls,
		},
		{
			Name:   "`POST /rollouts/{id}/resume`",
			Ours:   s.steerRollout("resume", `"wait": true, "fun": "test.retcode"`, `"id":"2`),
			Serial: true, Calls: minCalls, Leaves: true,
		},
		{
			Name: "`GET /events`: open, and hear a webhook",
			Ours: hearHook(s.V1, s.Dialect, "/events?tag=salt/netapi/*"), Calls: 16,
		},
	}...), err
}

// warmWheel gives each of the master's workers, which take requests in turn, its first wheel calls.
// Those load modules for several times as long as a call takes, and would count against the first case to make one.
func (s *site) warmWheel(ctx context.Context) (err error) {
	const workers = 5
	for n := 0; n < 3*workers && err == nil; n++ {
		err = s.V1.decode(ctx, http.MethodPost, "/jobs", wheelJob, &api.Job{})
	}
	return err
}

// steerRollout acts on a new rollout that has a wave left.
func (s *site) steerRollout(action, fields, want string) side {
	path := "/rollouts/ID/" + action
	return s.V1.prepared(http.MethodPost, path, contains(want), func(ctx context.Context) (call, error) {
		var rollout api.Rollout
		body := `{"tgt": "web1,db1", "tgt_type": "list", "batch_size": 1, ` + fields + `}`
		err := s.V1.decode(ctx, http.MethodPost, "/rollouts", body, &rollout)
		return s.V1.calling(http.MethodPost, "/rollouts/"+rollout.ID+"/"+action, ""), err
	})
}
