package saltapi

import (
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
)

func TestAFailureAfterOtherLowstatesInvitesNoRetry(t *testing.T) {
	for code, want := range map[api.Code]int{api.MasterUnavailable: http.StatusInternalServerError, api.Forbidden: http.StatusUnauthorized} {
		p := pageOf(afterOthersRan(code.Errorf("no"), 2))
		if p.status != want || !strings.Contains(string(p.html("id")), "the 2 lowstate(s) before this one have run") {
			t.Errorf("%s gives %d %s", code, p.status, p.html("id"))
		}
	}
}
