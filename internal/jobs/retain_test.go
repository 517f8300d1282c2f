package jobs_test

import (
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/platform/retention"
)

func TestValuesGoOnlyWhereTheMasterKeepsNone(t *testing.T) {
	for _, c := range []struct {
		settings  string
		retention time.Duration
		want      string
	}{
		{"job_cache: False", 0, "null"},
		{"job_cache: False", time.Hour, `"secret"`},
		{"job_cache: True", 0, `"secret"`},
		{"job_cache: False\next_job_cache: redis", 0, `"secret"`},
	} {
		r := jobstest.New(t, "timeout: 3600\n"+c.settings)
		r.Retention = retention.Rule{For: c.retention}.Always
		r.Restart()
		over, running := r.NewJID(), r.NewJID()
		r.Announce(over, "db1", "web1")
		r.Answer(over, "web1", "secret")
		r.Answer(over, "db1", "no", "retcode", int64(1))
		r.Announce(running, "db1", "web1")
		r.Answer(running, "web1", "secret")
		want := func(jid, want string) {
			t.Helper()
			ret, err := r.Return(t.Context(), r.Admin, jid, "web1")
			jobstest.Check(t, err)
			if string(ret.Value) != want || ret.Minion != "web1" {
				t.Errorf("with %+v the return is %+v, want the value %s", c, ret, want)
			}
		}
		r.Want(over, "failed db1:failed web1:succeeded")
		jobstest.Check(t, r.DropValuesBefore(t.Context(), time.Now().Add(-jobs.ValuesLife)))
		want(over, `"secret"`)
		jobstest.Check(t, r.DropValuesBefore(t.Context(), time.Now().Add(time.Second)))
		want(over, c.want)
		want(running, `"secret"`)
		r.Want(over, "failed db1:failed web1:succeeded")

		r.Answer(over, "late1", "secret")
		jobstest.Check(t, r.Tracker.CatchUp(t.Context()))
		jobstest.Check(t, r.DropValuesBefore(t.Context(), time.Now().Add(time.Second)))
		if late, err := r.Return(t.Context(), r.Admin, over, "late1"); err != nil || string(late.Value) != c.want {
			t.Errorf("with %+v a late return is %+v, %v", c, late, err)
		}
	}
}
