package jobs_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAListOfRunningJobsHidesTheirPillar(t *testing.T) {
	r := jobstest.New(t, "")
	running := value.NewMap("fun", "state.apply", "arg", []any{value.NewMap("pillar", value.NewMap("db", "S3CRET"))})
	for _, fun := range []any{"saltutil.running", "saltutil.is_running", []any{"test.ping", "saltutil.find_job"}} {
		record := normalize.Record{
			Load:    normalize.ParseLoad(r.NewJID(), value.NewMap("fun", fun, "tgt", "*")),
			Returns: []normalize.Return{{Minion: "web1", Value: []any{running}}},
		}
		record.Load.Owner = r.Admin.Principal()
		got := string(value.JSON(r.Visible(t.Context(), r.Admin, record).Returns[0].Value))
		if strings.Contains(got, "S3CRET") || !strings.Contains(got, "state.apply") {
			t.Errorf("%v: got %s", fun, got)
		}
	}
}
