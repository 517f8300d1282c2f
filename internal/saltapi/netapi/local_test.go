package netapi

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAnswersAboutOtherJobsHideTheirPillar(t *testing.T) {
	caller := auth.NewCaller(link.Token{Name: "ann"}, func() *value.Map { return nil })
	inline := value.NewMap("pillar", value.NewMap("a", "hidden"))
	returns := value.NewMap("web1", value.NewMap("fun", "state.apply", "arg", []any{inline}))
	for fun, shown := range map[string]bool{
		"saltutil.find_job": false, "saltutil.running": false, "saltutil.is_running": false,
		"saltutil.find_cached_job": false, "test.arg": true,
	} {
		answer := value.Repr(withoutOthersSecrets(returns, jobs.Request{Fun: fun}, caller))
		if strings.Contains(answer, "hidden") != shown {
			t.Errorf("%s gives %s", fun, answer)
		}
	}
}
