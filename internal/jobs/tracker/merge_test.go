package tracker_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestReturnsThatOvertakeTheAcknowledgement(t *testing.T) {
	r := jobstest.New(t, "")
	r.OnPublish = func(link.Publication) (link.Ack, error) {
		jid, other := r.NewJID(), r.NewJID()
		r.Announce(jid, "web1")
		r.Answer(other, "db1", "not ours")
		r.Answer(jid, "web1", value.NewMap("password", "live"))
		jobstest.Check(t, r.Tracker.Flush(t.Context()))
		return link.Ack{JID: jid, Minions: []string{"web1"}}, nil
	}
	streamed := jobstest.Ping
	streamed.Stream = true
	run, err := r.Start(t.Context(), r.Admin, streamed)
	jobstest.Check(t, err)
	defer run.Close()
	e, err := run.Next(t.Context())
	jobstest.Check(t, err)
	if _, end := run.Next(t.Context()); e.Data.Map("return").Text("password") != "live" || !errors.Is(end, io.EOF) {
		t.Errorf("the stream gave %v, then %v", e, end)
	}
	job, err := run.Result(t.Context(), r.Admin)
	jobstest.Check(t, err)
	if got := string(job.Returns.Items[0].Value); got != `{"password":"********"}` {
		t.Errorf("the stored value is %s", got)
	}
}

func TestAMinionCannotSpeakForOthers(t *testing.T) {
	r := jobstest.New(t, "")
	jid := r.NewJID()
	r.Announce(jid, "db1", "web1")
	r.Answer(jid, "web1", false, "retcode", int64(1), "user", "mallory", "fun", "cmd.run")
	r.Answer(jid, "web1", true)
	r.Answer(jid, "web1", true, "id", "db1")
	r.Answer(jid, "extra", true)
	r.Want(jid, "running db1:pending extra:succeeded web1:failed")
	job, err := r.Job(t.Context(), r.Admin, jid, 0)
	jobstest.Check(t, err)
	if *job.User != "ann" || *job.Fun != "test.ping" || *job.Counts.Expected != 3 {
		t.Errorf("the job became %+v", job)
	}
	if !slices.Equal(r.Heard, []string{"web1", "extra"}) {
		t.Errorf("OnReturn heard %q", r.Heard)
	}
}

func TestSyndicsAddMinions(t *testing.T) {
	r := jobstest.New(t, "order_masters: true\nsyndic_wait: 3600")
	jid := r.NewJID()
	r.Announce(jid, "web1")
	r.Answer(jid, "web1", true)
	r.Want(jid, "running web1:succeeded")
	r.Fire("syndic/east/"+jid, "minions", []any{"far1"})
	r.Want(jid, "running far1:pending web1:succeeded")

	r.Restart()
	r.Answer(jid, "far1", true)
	r.Want(jid, "succeeded far1:succeeded web1:succeeded")
	r.Fire("syndic/west/salt/job/"+jid+"/new", "minions", []any{"far2"})
	r.Want(jid, "running far1:succeeded far2:pending web1:succeeded")
}

func TestAScheduledJobIsWholeInItsReturn(t *testing.T) {
	r := jobstest.New(t, "")
	jid := r.NewJID()
	r.Answer(jid, "web1", true, "schedule", "heartbeat")
	r.Want(jid, "succeeded web1:succeeded")
}

func TestConcurrentWheelCallsKeepTheirArgumentsApart(t *testing.T) {
	r := jobstest.New(t, "")
	wheel := func(jid, step, user string, more ...any) {
		r.Fire("salt/wheel/"+jid+"/"+step, append([]any{"fun", "wheel.key.finger", "user", user}, more...)...)
	}
	arguments := func() (all []string) {
		list, err := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10)
		jobstest.Check(t, err)
		for _, job := range list.Items {
			all = append(all, *job.User+string(job.Arg))
		}
		return all
	}
	alone, ann, bob := r.NewJID(), r.NewJID(), r.NewJID()
	wheel(alone, "new", "cy", "tag", "t")
	wheel(r.NewJID(), "new", "UNKNOWN", "fun_args", []any{"c"})
	wheel(alone, "ret", "cy", "tag", "t", "return", true, "success", true)
	wheel(ann, "new", "ann", "tag", "t")
	wheel(bob, "new", "bob", "tag", "t")
	wheel(r.NewJID(), "new", "UNKNOWN", "fun_args", []any{"b"})
	wheel(r.NewJID(), "new", "UNKNOWN", "fun_args", []any{"a"})
	if got, want := arguments(), []string{"bobnull", "annnull", `cy["c"]`}; !slices.Equal(got, want) {
		t.Errorf("the jobs are %q, want %q", got, want)
	}
}

func TestAJobOnAWholeFleet(t *testing.T) {
	r := jobstest.New(t, "timeout: 3600")
	minions := make([]string, 3000)
	for i := range minions {
		minions[i] = fmt.Sprintf("m%04d", i)
	}
	r.OnPublish = func(link.Publication) (link.Ack, error) {
		return link.Ack{JID: r.NewJID(), Minions: minions}, nil
	}
	run, err := r.Start(t.Context(), r.Admin, jobstest.Ping)
	jobstest.Check(t, err)
	defer run.Close()
	for i, minion := range minions {
		r.Answer(run.JID, minion, true, "retcode", int64(i%2))
	}
	job, err := run.Result(t.Context(), r.Admin)
	jobstest.Check(t, err)
	if job.Counts.Failed != 1500 || job.Counts.Succeeded != 1500 || len(job.Returns.Items) != tracker.PageSize ||
		job.Returns.NextCursor == nil {
		t.Errorf("the counts are %+v, with %d returns", job.Counts, len(job.Returns.Items))
	}
}

func TestNothingIsLostWhileTheIndexCannotBeWritten(t *testing.T) {
	r := jobstest.New(t, "")
	alter := func(statement string) {
		_, err := r.DB.Exec(t.Context(), statement)
		jobstest.Check(t, err)
	}
	alter(`ALTER TABLE job_returns RENAME TO away`)
	jid := r.NewJID()
	r.Announce(jid, "web1")
	r.Answer(jid, "web1", true)
	if _, err := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10); !errors.Is(err, api.Unavailable) {
		t.Errorf("the listing gave %v", err)
	}
	alter(`ALTER TABLE away RENAME TO job_returns`)
	r.Want(jid, "succeeded web1:succeeded")
}
