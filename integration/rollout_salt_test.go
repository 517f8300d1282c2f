//go:build salt

package integration_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// Without its data cache, a master of this release expects every minion to answer a target on grains.
func TestARolloutTellsAMinionThatIsDownFromOneThatDoesNotMatch(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Release: "3007.8", Minions: 2,
		MasterConfig: fmt.Sprintf("minion_data_cache: False\ngather_job_timeout: %d", gatherSeconds()),
	})
	r := rolloutsOf(t, l, "admin")
	const byRole = `{"tgt": "role:web", "tgt_type": "grain", "fun": "test.true", "batch_size": 1, "wait": true}`
	r.want(r.call("POST", "", byRole), "incomplete web1:succeeded []")
	lab.Check(t, l.StopMinion("db1"))
	r.want(r.call("POST", "", byRole), "incomplete [web1]")
}
