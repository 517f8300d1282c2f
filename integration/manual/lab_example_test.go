package manual_test

import (
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// docs/testing.md quotes this test.
func TestViewerSeesItsOwnName(t *testing.T) {
	c := lab.Shared(t).Login(t, "viewer")
	me, err := c.GetMeWithResponse(t.Context())
	lab.Check(t, err)
	if me.JSON200 == nil || me.JSON200.User != "viewer" {
		t.Errorf("got %s", me.Body)
	}
}
