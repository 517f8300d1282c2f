package v1

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"
	"github.com/segmentio/encoding/json"
)

// serializer writes answers. Most of a page is Salt's data, which is JSON already:
// encoding/json would parse it all again.
type serializer struct{ echo.DefaultJSONSerializer }

func (serializer) Serialize(c echo.Context, answer any, _ string) error {
	encoder := json.NewEncoder(wholeBody{c.Response()})
	encoder.SetTrustRawMessage(true)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// wholeBody takes the encoder's one write. With its length known, a large answer is not cut into chunks.
type wholeBody struct{ http.ResponseWriter }

func (w wholeBody) Write(body []byte) (int, error) {
	w.Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	return w.ResponseWriter.Write(body)
}
