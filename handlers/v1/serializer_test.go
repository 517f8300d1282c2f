package v1

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAnswersAreThoseOfEncodingJSON(t *testing.T) {
	const odd = "\"\\\x00\xff\u2028é\n"
	at := time.Date(2027, 1, 2, 3, 4, 5, 6000, time.UTC)
	ret := api.Return{
		Minion: odd, ReturnedAt: &at, Value: value.JSON(value.NewMap(odd, 1e21)),
		States: []api.State{{DurationMS: new(1e-7)}},
	}
	for _, answer := range []any{
		api.Job{},
		api.JobList{Items: []api.Job{{Fun: new(odd), Returns: &api.ReturnList{Items: []api.Return{ret, {}}}}}},
		api.NewToken{Token: api.Token{Name: odd, CreatedAt: at}, Secret: "s"},
		api.Rollout{Waves: []api.Wave{{}}}, api.Problem{Detail: odd},
	} {
		got := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		err := serializer{}.Serialize(echo.New().NewContext(request, got), answer, "")
		if want, _ := json.Marshal(answer); err != nil || !bytes.Equal(bytes.TrimSpace(got.Body.Bytes()), want) {
			t.Errorf("got  %s (%v)\nwant %s", got.Body, err, want)
		}
		if length := got.Header().Get(echo.HeaderContentLength); length != strconv.Itoa(got.Body.Len()) {
			t.Errorf("an answer of %d bytes announces %q", got.Body.Len(), length)
		}
	}
}
