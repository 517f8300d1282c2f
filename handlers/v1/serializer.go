package v1

import (
	"github.com/labstack/echo/v4"
	"github.com/segmentio/encoding/json"
)

// serializer writes answers. Most of a page is Salt's data, which is JSON already: encoding/json would parse it all again.
type serializer struct{ echo.DefaultJSONSerializer }

func (serializer) Serialize(c echo.Context, answer any, _ string) error {
	encoder := json.NewEncoder(c.Response())
	encoder.SetTrustRawMessage(true)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
