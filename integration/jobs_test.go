package integration_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestJobWithWait(t *testing.T) {
	c := jobsAs(t, lab.Shared(t), "admin")
	reply, err := c.CreateJobWithResponse(t.Context(), nil, client.JobRequest{
		Fun:      "test.arg_clean",
		Tgt:      "*",
		Arg:      []any{"one", uint64(9007199254740993)},
		Kwarg:    map[string]any{"k": []any{1.5, nil}},
		Metadata: map[string]string{"ticket": "OPS-42"}, Wait: new(true),
	})
	lab.Check(t, err)
	job := answered(t, reply.JSON200, reply.Body)
	c.verdict(job, "succeeded cache1:succeeded db1:succeeded web1:succeeded")
	wantJSON(t, "the call", []any{job.Kind, job.Fun, job.Arg, job.Kwarg, job.Tgt, job.TgtType, job.User, job.Metadata},
		`["local","test.arg_clean",["one",9007199254740993],{"k":[1.5,null]},"*","glob","admin",{"ticket":"OPS-42"}]`)
	wantJSON(t, "the counts", job.Counts,
		`{"expected":3,"failed":0,"killed":0,"no_response":0,"pending":0,"succeeded":3,"unknown":0}`)
	wantJSON(t, "the value", c.returnOf(job.JID, "db1").Value,
		`{"args":["one",9007199254740993],"kwargs":{"k":[1.5,null]}}`)
	if job.EndedAt == nil || job.EndedAt.Before(*job.StartedAt) ||
		reply.HTTPResponse.Header.Get("Location") != "/api/v1/jobs/"+job.JID {
		t.Errorf("the times or the location are wrong: %s", reply.Body)
	}
	wantSameJSON(t, "the returns of the answer", job.Returns.Items, c.returns(job.JID))
	job.Returns = nil
	wantSameJSON(t, "the job when it is read", c.job(job.JID), job)
}

func TestJobIsReadableOnceAccepted(t *testing.T) {
	c := jobsAs(t, lab.Shared(t), "admin")
	word := uniqueWord()
	for range 5 {
		job := c.submit(`{"fun": "test.echo", "arg": ["hi"], "tgt": "web1", "metadata": {"run": %q}}`, word)
		newest := c.page(client.ListJobsParams{Metadata: &[]string{"run=" + word}, Limit: new(1)}).Items
		if len(newest) != 1 || newest[0].JID != job.JID || len(c.returns(job.JID)) != 1 {
			t.Fatalf("job %s is not listed at once: %+v", job.JID, newest)
		}
		c.verdict(c.ended(job.JID), "succeeded web1:succeeded")
	}
}

func TestJobTargetKeywords(t *testing.T) {
	c := jobsAs(t, lab.Shared(t), "admin")
	for _, target := range []string{
		`"tgt": "role:db", "tgt_type": "grain"`,
		`"tgt": "role:db", "expr_form": "grain"`,
		`"tgt": "role:db", "match": "grain"`,
		`"tgt": "role|db", "match": "grain", "tgt_type": "grain", "delimiter": "|"`,
		`"tgt": "prod-db", "tgt_type": "nodegroup"`, `"tgt": ["db1"], "tgt_type": "list"`,
		`"tgt": "not N@webs and not cache*", "tgt_type": "compound"`,
	} {
		job := c.submit(`{"fun": "test.ping", "wait": true, %s}`, target)
		c.verdict(job, "succeeded db1:succeeded")
	}
}

func TestJobVerdicts(t *testing.T) {
	l := lab.Shared(t)
	lab.Check(t, l.WriteFile("srv/salt/jobs/change.sls", "app:\n  test.succeed_with_changes\n"))
	lab.Check(t, l.WriteFile("srv/salt/jobs/fail.sls",
		"broken:\n  test.fail_without_changes\nafter:\n  test.nop:\n    - require:\n      - test: broken\n"))
	lab.Check(t, l.WriteFile("srv/salt/jobs/render.sls", "x: {{ no_such_variable }}\n"))
	c := jobsAs(t, l, "admin")
	for call, want := range map[string]string{
		`"fun": "test.false"`: "succeeded false",
		`"fun": "hashutil.base64_b64decode", "arg": ["//6AYWI="]`:              `succeeded {"$bytes":"//6AYWI="}`,
		`"fun": "slsutil.deserialize", "arg": ["yaml", "---\n80: .nan"]`:       `succeeded {"80":{"$float":"NaN"}}`,
		`"fun": "cmd.run", "arg": ["exit 3"], "kwarg": {"python_shell": true}`: "failed retcode",
		`"fun": "nosuch.fun"`:                                                   "failed unknown_function",
		`"fun": "state.apply", "arg": ["jobs.change"]`:                          "succeeded app:changed",
		`"fun": "state.apply", "arg": ["jobs.change"], "kwarg": {"test": true}`: "succeeded app:would_change",

		`"fun": "state.apply", "arg": ["jobs.fail"]`:   "failed state_failed broken:failed after:skipped",
		`"fun": "state.apply", "arg": ["jobs.render"]`: "failed render_error",

		`"fun": ["test.ping", "test.echo"], "arg": [[], ["b"]]`: `succeeded {"test.ping":true,"test.echo":"b"}`,
		`"fun": ["test.ping", "test.true"]`:                     `succeeded {"test.ping":true,"test.true":true}`,
	} {
		job := c.submit(`{"tgt": "web1", "wait": true, %s}`, call)
		ret, got := c.returnOf(job.JID, "web1"), string(job.Status)
		if ret.Error != nil {
			got += " " + string(ret.Error.Kind)
		} else if ret.States == nil {
			got += " " + string(ret.Value)
		}
		if ret.States != nil {
			for _, state := range *ret.States {
				got += " " + state.ID + ":" + string(state.Status)
			}
		}
		if got != want || job.Test != strings.Contains(call, `"test": true`) {
			t.Errorf("%s gave %q with test %v, want %q", call, got, job.Test, want)
		}
	}
}

func TestJobWithAnIDThatHasNoKey(t *testing.T) {
	c := jobsAs(t, lab.Shared(t), "admin")
	job := c.submit(`{"fun": "test.ping", "tgt": "web1,ghost", "tgt_type": "list", "wait": true}`)
	c.verdict(job, "incomplete ghost:no_response web1:succeeded")
	wantJSON(t, "missing", []any{job.Missing, c.returnOf(job.JID, "ghost").Error.Kind}, `[["ghost"],"no_key"]`)
}

func TestJobsOnTheMaster(t *testing.T) {
	c := jobsAs(t, lab.Shared(t), "admin")
	runner := c.submit(`{"kind": "runner", "fun": "test.arg", "arg": [{"a": 1}], "wait": true}`)
	c.verdict(runner, "succeeded (master):succeeded")
	wantJSON(t, "the runner", []any{runner.Arg, runner.Kwarg, runner.Tgt, c.returnOf(runner.JID, "(master)").Value},
		`[[{"a":1}],{},null,{"args":[{"a":1}],"kwargs":{}}]`)

	failing := c.submit(`{"kind": "runner", "fun": "error.error", ` +
		`"kwarg": {"name": "SaltRunnerError", "message": "on purpose"}}`)
	c.verdict(c.ended(failing.JID), "failed (master):failed")
	text := string(c.returnOf(failing.JID, "(master)").Value)
	if !strings.Contains(text, "on purpose") || strings.Contains(text, ".py") {
		t.Errorf("the exception reads %s", text)
	}

	wheel := c.submit(`{"kind": "wheel", "fun": "key.list", "kwarg": {"match": "accepted"}, "wait": true}`)
	c.verdict(wheel, "succeeded (master):succeeded")
	wantJSON(t, "the wheel call", []any{wheel.User, wheel.Returns.Items[0].Value},
		`["admin",{"minions":["cache1","db1","web1"]}]`)
	filter := client.ListJobsParams{Fun: new("key.list"), Since: wheel.StartedAt, Housekeeping: new(true)}
	made := 1
	if lab.Release().WrapsWheelCalls() {
		made = 2
	}
	lab.Eventually(t, "every job of the wheel call", func() bool { return len(c.jids(filter)) == made })
	filter.Housekeeping = nil
	wantJSON(t, "the listed wheel jobs", c.jids(filter), `["`+wheel.JID+`"]`)
}

func TestJobsFromElsewhereAreIndexed(t *testing.T) {
	l := lab.Shared(t)
	c := jobsAs(t, l, "viewer")
	typed, called := uniqueWord(), uniqueWord()
	typeSalt(t, l, "*b1", "test.echo", typed)
	job := c.withArgument(typed)
	c.verdict(job, "succeeded db1:succeeded web1:succeeded")
	wantJSON(t, "the salt command's job", []any{job.Tgt, job.User != nil, c.returnOf(job.JID, "db1").Value},
		`["*b1",true,"`+typed+`"]`)

	var err error
	if l.Sim != nil {
		_, err = l.Sim.SaltCall("db1", sim.Job{Fun: "test.echo", Arg: []any{called}})
	} else {
		_, err = l.SaltCall(t.Context(), "db1", "test.echo", called)
	}
	lab.Check(t, err)
	job = c.withArgument(called)
	c.verdict(job, "succeeded db1:succeeded")
	wantJSON(t, "the user of salt-call", job.User, "null")
}

func TestJobsOfAnOrchestration(t *testing.T) {
	l := lab.Shared(t)
	lab.Check(t, l.WriteFile("srv/salt/jobs/steady.sls", "steady:\n  test.nop\n"))
	lab.Check(t, l.WriteFile("srv/salt/jobs/orch.sls",
		"deploy:\n  salt.state:\n    - tgt: web1\n    - sls: [jobs.steady]\n"+
			"check:\n  salt.function:\n    - name: test.ping\n    - tgt: db1\n"))
	c := jobsAs(t, l, "admin")
	parent := c.submit(`{"kind": "runner", "fun": "state.orchestrate", "kwarg": {"mods": "jobs.orch"}, "wait": true}`)
	c.verdict(parent, "succeeded (master):succeeded")
	var children []string
	for _, child := range c.page(client.ListJobsParams{ParentJID: &parent.JID}).Items {
		children = append(children, fmt.Sprint(*child.Fun, " ", *child.Tgt, " ", *child.ParentJID == parent.JID))
	}
	if want := []string{"test.ping db1 true", "state.sls web1 true"}; !slices.Equal(children, want) {
		t.Errorf("the children are %q, want %q", children, want)
	}
}

func TestJobRefusals(t *testing.T) {
	l := lab.Shared(t)
	c := jobsAs(t, l, "admin")
	for _, refusal := range []struct {
		body string
		code api.Code
		text string
	}{
		{`{"fun": "test.ping", "tgt": "nobody*"}`, api.NoMatch, "nobody*"},
		{`{"fun": "test.ping", "tgt": "role:none", "match": "grain", "wait": true}`, api.NoMatch, "role:none"},
		{`{"fun": "test.ping", "tgt": "*", "match": "grain", "expr_form": "glob"}`, api.InvalidTarget, "one setting"},
		{`{"fun": "test.ping", "tgt": "web1 and", "tgt_type": "compound"}`, api.InvalidTarget, "and"},
		{`{"fun": "test.ping", "tgt": "nosuch", "tgt_type": "nodegroup"}`, api.InvalidTarget, "nosuch"},
		{`{"fun": "test.ping", "tgt": "*", "tgt_type": "grian"}`, api.InvalidTarget, `"grain"`},
		{
			`{"fun": "test.ping", "tgt": "role:db", "tgt_type": "grain", "delimiter": ""}`,
			api.InvalidTarget, "delimiter",
		},
		{`{"fun": "test.ping"}`, api.InvalidRequest, `"tgt" is required`},
		{`{"tgt": "*"}`, api.InvalidRequest, `"fun" is required`},
		{`{"fun": "", "tgt": "*"}`, api.InvalidRequest, "name of a function"},
		{`{"fun": 7, "tgt": "*"}`, api.InvalidRequest, "name of a function"},
		{`{"fun": ["test.ping", "test.echo"], "tgt": "*", "arg": ["x"]}`, api.InvalidRequest, "2 lists"},
		{`{"fun": "test.ping", "tgt": "*", "arg": "x"}`, api.InvalidRequest, `"arg" takes a list`},
		{`{"fun": "test.ping", "tgt": "*", "kwarg": []}`, api.InvalidRequest, `"kwarg" takes an object`},
		{`{"fun": "test.ping", "tgt": "*", "args": []}`, api.InvalidRequest, `did you mean "arg"`},
		{`{"fun": "test.ping", "tgt": "*", "timeout": -1}`, api.InvalidRequest, "timeout"},
		{`{"fun": "test.ping", "tgt": "*", "kind": "ssh"}`, api.InvalidRequest, "local, runner or wheel"},
		{
			`{"fun": "test.ping", "tgt": "*", "metadata": {"a": "` + strings.Repeat("x", 20_000) + `"}}`,
			api.TooLarge, "16 KiB",
		},
		{`{"kind": "runner", "fun": "manage.up", "tgt": "web*"}`, api.InvalidRequest, "in kwarg"},
		{`{"kind": "runner", "fun": ["a.b"]}`, api.InvalidRequest, "one function"},
		{`{"fun": "test.ping", "tgt": "*"`, api.InvalidRequest, "not valid JSON"},
	} {
		wantProblem(t, c.post("/jobs", refusal.body), refusal.code, refusal.text)
	}
	for path, text := range map[string]string{
		"/jobs/123": "not a jid", "/jobs/2.0270102015759e19/returns": "not a jid", "/jobs?parent_jid=x": "not a jid",
		"/jobs?status=done":                      "one of",
		"/jobs?since=yesterday":                  "RFC 3339",
		"/jobs?cursor=%21":                       "cursor",
		"/jobs?limit=0":                          "limit",
		"/jobs?metadata=ticket":                  "key=value",
		"/jobs?minon=web1":                       `did you mean "minion"`,
		"/jobs/export":                           `"format" is required`,
		"/stats/jobs?since=2001-01-01T00:00:00Z": "1000 intervals",
	} {
		wantProblem(t, c.get(path), api.InvalidRequest, text)
	}
	wantProblem(t, c.get("/jobs/20010203040506070809"), api.NotFound, "no job")
	wantProblem(t, jobsAPI{l.Anonymous(t), t}.post("/jobs", `{"fun": "test.ping", "tgt": "*"}`),
		api.Unauthenticated, "log in")
}
