package fleet

import (
	"errors"
	"testing"

	"github.com/saltgate/saltgate/api"
)

func TestRejectingASecondKeyNeverLocksOutTheAcceptedOne(t *testing.T) {
	for _, status := range []api.KeyStatus{api.KeyPending, api.KeyDenied} {
		all := []api.Key{{ID: "web1", Status: api.KeyAccepted}, {ID: "web1", Status: status}}
		if _, err := choose(all, all[1:], api.KeyRejected, true); !errors.Is(err, api.Conflict) {
			t.Errorf("beside an accepted key, rejecting a %s one gave %v", status, err)
		}
		if _, err := choose(all[1:], all[1:], api.KeyRejected, true); err != nil {
			t.Errorf("rejecting a lone %s key gave %v", status, err)
		}
	}
}
