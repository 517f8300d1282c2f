package jobs

import (
	"testing"
	"time"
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
		r := newRig(t, "timeout: 3600\n"+c.settings)
		r.stop()
		r.Retention = c.retention
		r.start(r.Options)
		over, running := r.newJID(), r.newJID()
		r.announce(over, "db1", "web1")
		r.answer(over, "web1", "secret")
		r.answer(over, "db1", "no", "retcode", int64(1))
		r.announce(running, "db1", "web1")
		r.answer(running, "web1", "secret")
		want := func(jid, want string) {
			t.Helper()
			ret, err := r.Return(t.Context(), r.admin, jid, "web1")
			check(t, err)
			if string(ret.Value) != want || ret.Minion != "web1" {
				t.Errorf("with %+v the return is %+v, want the value %s", c, ret, want)
			}
		}
		r.want(over, "failed db1:failed web1:succeeded")
		check(t, r.dropValues(t.Context(), time.Now().Add(-valuesLife)))
		want(over, `"secret"`)
		check(t, r.dropValues(t.Context(), time.Now().Add(time.Second)))
		want(over, c.want)
		want(running, `"secret"`)
		r.want(over, "failed db1:failed web1:succeeded")

		r.answer(over, "late1", "secret")
		check(t, r.catchUp(t.Context()))
		check(t, r.dropValues(t.Context(), time.Now().Add(time.Second)))
		if late, err := r.Return(t.Context(), r.admin, over, "late1"); err != nil || string(late.Value) != c.want {
			t.Errorf("with %+v a late return is %+v, %v", c, late, err)
		}
	}
}
