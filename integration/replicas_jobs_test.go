package integration_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

// jobReplicas are two replicas, with a login that was made on the first and serves on both.
type jobReplicas struct {
	*lab.Replicas
	token string
}

func (r jobReplicas) on(t *testing.T, g *lab.Gateway) jobsAPI {
	c := g.Anonymous(t)
	c.Token = r.token
	return jobsAPI{c, t}
}

// TestJobsOnReplicas shares one lab, whose second replica has the proxy link on real Salt.
// The later parts kill its replicas and a minion.
func TestJobsOnReplicas(t *testing.T) {
	t.Parallel()
	replicas := lab.StartReplicas(t, lab.Options{
		MasterConfig: "timeout: 2\ngather_job_timeout: 2",
		Files: map[string]string{
			"srv/salt/top.sls":  "base: {'*': [calm]}",
			"srv/salt/calm.sls": "calm: test.succeed_without_changes",
		},
	}, lab.GatewayOptions{}, lab.GatewayOptions{Proxy: lab.RealSalt()})
	r := jobReplicas{replicas, replicas.Gateways[0].Login(t, "admin").Token}
	t.Run("what one has said the other shows", r.readsFollowWrites)
	t.Run("the salt-api dialect on a follower and the leader", r.dialect)
	t.Run("one key sent to both at once", r.oneKey)
	t.Run("the leader is killed during a rollout", func(t *testing.T) {
		r.loseLeader(t, func(g *lab.Gateway) func() {
			g.Kill()
			return func() { lab.Check(t, g.Restart(t.Context())) }
		})
	})
	t.Run("the leader is frozen during a rollout", func(t *testing.T) { r.loseLeader(t, (*lab.Gateway).Freeze) })
	t.Run("the leader is shut out of the index", r.shutOut)
	t.Run("a follower's timeout counts", r.silence)
}

func (r jobReplicas) readsFollowWrites(t *testing.T) {
	leader, follower := r.Roles(t)
	for _, pair := range [][2]*lab.Gateway{{leader, follower}, {follower, leader}} {
		writer, reader := r.on(t, pair[0]), r.on(t, pair[1])
		for _, body := range []string{
			`"tgt": "*", "fun": "test.echo", "arg": ["hi"]`,
			`"kind": "runner", "fun": "fileserver.envs"`,
			`"kind": "wheel", "fun": "key.list_all"`,
			`"tgt": "web1", "fun": "state.apply"`,
		} {
			job := writer.submit(`{%s, "wait": true}`, body)
			wantSameJSON(t, "the returns on the other replica", reader.returns(job.JID), job.Returns.Items)
			job.Returns = nil
			wantSameJSON(t, "the job on the other replica", reader.job(job.JID), job)
		}
		lab.Eventually(t, "both to know the last state run", func() bool {
			var here, there api.Minion
			lab.Check(t, json.Unmarshal(writer.get("/minions/web1").Body, &here))
			lab.Check(t, json.Unmarshal(reader.get("/minions/web1").Body, &there))
			return here.LastHighstate != nil &&
				reflect.DeepEqual([]any{here.LastSeen, here.LastHighstate}, []any{there.LastSeen, there.LastHighstate})
		})
		word := uniqueWord()
		job := writer.submit(`{"tgt": "web1", "fun": "test.sleep", "arg": [1], "metadata": {"run": %q}}`, word)
		wantSameJSON(t, "the listing", reader.jids(client.ListJobsParams{Metadata: &[]string{"run=" + word}}),
			[]string{job.JID})
		reader.verdict(reader.ended(job.JID), "succeeded web1:succeeded")
	}
}

func (r jobReplicas) dialect(t *testing.T) {
	leader, follower := r.Roles(t)
	s := apiLogin(t, follower, "admin")
	s.run(`{"client": "local", "tgt": "*", "fun": "test.echo", "arg": ["hi"]}`,
		`[{"web1": "hi", "db1": "hi", "cache1": "hi"}]`)
	s.run(`{"client": "runner", "fun": "fileserver.envs"}`, `[["base"]]`)
	s.run(`{"client": "local_batch", "tgt": "web1", "fun": "test.ping", "batch": 1}`, `[{"web1": true}]`)
	jid := r.on(t, leader).submit(`{"tgt": "db1", "fun": "test.ping", "wait": true}`).JID
	s.run(`{"client": "runner", "fun": "jobs.lookup_jid", "jid": "`+jid+`"}`, `[{"db1": true}]`)

	// The index masks this value, so only the leader's own tracker can have passed it on.
	apiLogin(t, leader, "admin").run(`{"client": "local", "tgt": "web1", "fun": "test.echo", "arg": ["ftp://a:b@c"]}`,
		`[{"web1": "ftp://a:b@c"}]`)
}

// counted gives the fields of a job that takes a second, and a way to count how often a minion has started it.
func (r jobReplicas) counted(t *testing.T) (fields string, runs func(minion string) int) {
	if r.Sim != nil {
		before := map[string]int{}
		for _, minion := range r.Minions {
			before[minion] = r.Sim.Runs(minion, "test.sleep")
		}
		return `"fun": "test.sleep", "arg": [1]`, func(minion string) int {
			return r.Sim.Runs(minion, "test.sleep") - before[minion]
		}
	}
	dir := t.TempDir()
	fields = fmt.Sprintf(`"fun": "cmd.run", "arg": ["printf x >> %s/{{ grains.id }}; sleep 1"], `+
		`"kwarg": {"template": "jinja", "python_shell": true}`, dir)
	return fields, func(minion string) int {
		marks, _ := os.ReadFile(dir + "/" + minion)
		return len(marks)
	}
}

func (r jobReplicas) oneKey(t *testing.T) {
	const keys = 5
	fields, runs := r.counted(t)
	var jids [keys][4]string
	var requests sync.WaitGroup
	for key := range jids {
		for i := range jids[key] {
			c := r.on(t, r.Gateways[i%2])
			requests.Go(func() {
				var job api.Job
				header := fmt.Sprint("Idempotency-Key: both-", key)
				reply := c.post("/jobs", `{"tgt": "db1", "wait": true, `+fields+`}`, header)
				if err := json.Unmarshal(reply.Body, &job); err != nil || job.Status != api.JobSucceeded {
					t.Errorf("a request got %d %s", reply.Status, reply.Body)
				}
				jids[key][i] = job.JID
			})
		}
	}
	requests.Wait()
	for _, answers := range jids {
		if len(slices.Compact(answers[:])) != 1 {
			t.Errorf("one key gave the jobs %v", answers)
		}
	}
	if runs("db1") != keys {
		t.Errorf("%d keys ran %d times", keys, runs("db1"))
	}
}

// loseLeader takes the leader away while the first wave runs, and brings it back while a later one does.
func (r jobReplicas) loseLeader(t *testing.T, lose func(*lab.Gateway) (bringBack func())) {
	leader, follower := r.Roles(t)
	c := r.on(t, follower)
	fields, runs := r.counted(t)
	waiting := make(chan lab.Response, 1)
	go func() {
		waiting <- c.post("/jobs", `{"tgt": "db1", "fun": "cmd.run", "arg": ["sleep 2"], "wait": true}`)
	}()
	steering := rollouts{c.Client, t}
	id := steering.call("POST", "", `{"tgt": "*", "batch_size": 1, "failure_limit": 3, `+fields+`}`).ID
	bringBack := lose(leader)
	steering.until(id, func(rollout api.Rollout) bool { return len(rollout.Waves) > 1 })
	bringBack()

	rollout := steering.until(id, stopped)
	if len(rollout.Waves) != len(r.Minions) {
		t.Fatalf("the rollout stopped as %+v", rollout)
	}
	for _, wave := range rollout.Waves {
		ran := runs(wave.Minions[0])
		if ran > 1 || wave.Status != api.JobUnknown && (wave.Status != api.JobSucceeded || ran == 0) {
			t.Errorf("%s ran it %d times, and its wave is %s", wave.Minions[0], ran, wave.Status)
		}
	}
	wantSameJSON(t, "the rollout on the old leader", rollouts{r.on(t, leader).Client, t}.call("GET", "/"+id, ""),
		rollout)
	var job client.Job
	lab.Check(t, json.Unmarshal((<-waiting).Body, &job))
	c.verdict(job, "succeeded db1:succeeded")
}

func (r jobReplicas) silence(t *testing.T) {
	leader, follower := r.Roles(t)
	lab.Check(t, r.StopMinion("cache1"))
	patient := r.on(t, follower).submit(`{"tgt": "cache1", "fun": "test.ping", "timeout": 600}`)
	job := r.on(t, follower).submit(`{"tgt": "*", "fun": "test.ping", "timeout": 3, "wait": true}`)
	c := r.on(t, leader)
	c.verdict(c.job(job.JID), "incomplete cache1:no_response db1:succeeded web1:succeeded")
	c.verdict(c.job(patient.JID), "running cache1:pending")
}

// shutOut does to the index what a failover to a standby does that lacks the latest change of leader.
func (r jobReplicas) shutOut(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), r.Args[slices.Index(r.Args, "--database")+1])
	lab.Check(t, err)
	_, err = conn.Exec(t.Context(), `UPDATE job_writer SET epoch = epoch - 1`)
	lab.Check(t, errors.Join(err, conn.Close(t.Context())))
	_, follower := r.Roles(t)
	c := r.on(t, follower)
	jid := c.submit(`{"tgt": "web1", "fun": "test.ping"}`).JID
	lab.Eventually(t, "the job to be indexed", func() bool {
		return strings.Contains(string(c.get("/jobs/"+jid+"/returns").Body), `"succeeded"`)
	})
}

// The follower asks while the leader is still writing a row for each minion.
func TestAFollowerListsAFleetsJobAtOnce(t *testing.T) {
	t.Parallel()
	replicas := lab.StartReplicas(t, lab.Options{Simulator: true, Minions: 600}, lab.GatewayOptions{}, lab.GatewayOptions{})
	r := jobReplicas{replicas, replicas.Gateways[0].Login(t, "admin").Token}
	leader, follower := r.Roles(t)
	writer, reader := r.on(t, leader), r.on(t, follower)
	for _, wait := range []bool{false, true} {
		word := uniqueWord()
		job := writer.submit(`{"tgt": "*", "fun": "test.ping", "timeout": 120, "wait": %t, "metadata": {"run": %q}}`,
			wait, word)
		filter := client.ListJobsParams{Metadata: &[]string{"run=" + word}}
		if wait {
			filter.Status = &[]client.ListJobsParamsStatus{client.ListJobsParamsStatusSucceeded}
		}
		wantSameJSON(t, "the listing", reader.jids(filter), []string{job.JID})
	}
}
