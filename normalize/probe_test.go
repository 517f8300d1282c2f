package normalize

import (
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestARunThatWasOnlyQueuedHasNotSucceeded(t *testing.T) {
	load := Load{Kind: api.KindLocal, Fun: []string{"state.apply"}, Multi: true}
	notice := value.NewMap("result", true, "queued", true, "__no_return__", true)
	ret := Return{Value: value.NewMap("state.apply", notice), Retcode: value.NewMap("state.apply", int64(0))}
	if status := Judge(load, ret).Status; status != api.ReturnUnknown {
		t.Errorf("the return is %s", status)
	}
}
