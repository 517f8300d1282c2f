//go:build salt

package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestAQueuedStateRunIsWaitedFor(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, MasterConfig: fmt.Sprintf("timeout: 1\ngather_job_timeout: %d", gatherSeconds()),
		Files: map[string]string{
			"srv/salt/slow.sls":  fmt.Sprintf("touch $ROOT/begun; sleep %d:\n  cmd.run\n", gatherSeconds()+8),
			"srv/salt/count.sls": "echo once >> $ROOT/runs:\n  cmd.run\n",
		},
	})
	c, r := jobsAs(t, l, "admin"), rolloutsOf(t, l, "admin")
	read := func(name string) string {
		job := c.submit(`{"tgt": "web1", "fun": "file.read", "arg": [%q], "wait": true}`, l.Path(name))
		return string(job.Returns.Items[0].Value)
	}
	c.submit(`{"tgt": "web1", "fun": "state.apply", "arg": ["slow"]}`)
	lab.Eventually(t, "the first run to begin", func() bool { return read("begun") == `""` })

	const queued = `"tgt": "web1", "fun": "state.apply", "arg": ["count"], "kwarg": {"queue": true}`
	job := c.submit(`{%s}`, queued)
	rollout := r.call("POST", "", `{"batch_size": 1, `+queued+`}`)
	c.verdict(c.ended(job.JID), "succeeded web1:succeeded")
	r.want(r.until(rollout.ID, stopped), "succeeded web1:succeeded []")
	if runs := read("runs"); strings.Count(runs, "once") != 2 {
		t.Errorf("the job and the rollout wrote %s", runs)
	}
}

// From Salt 3008 on, salt-api gives a wheel_async call the jid of no job. Its wheel call is the model there.
func TestAWheelJobIsLookedUpAsOnSaltAPI(t *testing.T) {
	l := lab.Shared(t)
	post := func(url, fields string) string {
		body := `[{"eauth": "file", "username": "admin", "password": "admin", ` + fields + `}]`
		reply, err := http.Post(url+"/run", "application/json", strings.NewReader(body))
		lab.Check(t, err)
		defer reply.Body.Close()
		var answer struct{ Return []json.RawMessage }
		lab.Check(t, json.NewDecoder(reply.Body).Decode(&answer))
		return string(answer.Return[0])
	}
	lookUp := func(url, client string) (found map[string]struct{ Return map[string]any }) {
		var started struct {
			JID  string
			Data struct{ JID string }
		}
		accepted := post(url, `"client": "`+client+`", "fun": "key.list", "match": "accepted"`)
		lab.Check(t, json.Unmarshal([]byte(accepted), &started))
		lab.Eventually(t, "the job at "+url, func() bool {
			jid := started.JID + started.Data.JID
			answer := post(url, `"client": "runner", "fun": "jobs.lookup_jid", "jid": "`+jid+`"`)
			lab.Check(t, json.Unmarshal([]byte(answer), &found))
			return len(found) > 0
		})
		return found
	}
	model := "wheel"
	if lab.Release().WrapsWheelCalls() {
		model = "wheel_async"
	}
	wantSameJSON(t, "the result", lookUp(l.Gateway.URL, "wheel_async"), lookUp(l.APIURL, model))
}
