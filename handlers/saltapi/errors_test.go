package saltapi

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
)

func TestAFailureAfterOtherLowstatesInvitesNoRetry(t *testing.T) {
	statuses := map[api.Code]int{
		api.MasterUnavailable: http.StatusInternalServerError,
		api.Forbidden:         http.StatusUnauthorized,
	}
	for code, want := range statuses {
		p := pageOf(afterOthersRan(code.Errorf("no"), 2))
		if p.status != want || !strings.Contains(string(p.html("id")), "the 2 lowstate(s) before this one have run") {
			t.Errorf("%s gives %d %s", code, p.status, p.html("id"))
		}
	}
}

func TestBodiesThatWouldTakeMuchMemoryAreRefused(t *testing.T) {
	h, err := New(t.Context(), Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	itemsByPath := map[string]int{"/login": maxLoginBody / 2, "/token": maxLoginBody / 2, "/run": maxYAMLMarks}
	for path, items := range itemsByPath {
		body := strings.NewReader("[" + strings.Repeat("a,", items) + "]")
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, body)
		answer := httptest.NewRecorder()
		request.Header.Set("Content-Type", yamlType)
		h.ServeHTTP(answer, request)
		if answer.Code != http.StatusRequestEntityTooLarge {
			t.Errorf("%s gave %d %.200s", path, answer.Code, answer.Body)
		}
	}
}
