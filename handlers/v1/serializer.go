package v1

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"
	"github.com/segmentio/encoding/json"

	"github.com/saltgate/saltgate/internal/platform/readbudget"
)

// serializer writes answers. Most of a page is Salt's data, which is JSON already:
// encoding/json would parse it all again.
type serializer struct{ echo.DefaultJSONSerializer }

func (serializer) Serialize(c echo.Context, answer any, _ string) error {
	if size := readbudget.Reserved(c.Request().Context()); size > readbudget.Large {
		return serializeLarge(c, answer, size)
	}
	encoder := json.NewEncoder(wholeBody{c.Response()})
	encoder.SetTrustRawMessage(true)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}

// serializeLarge uses a buffer of its own, as the encoder would keep one of this size for later answers.
func serializeLarge(c echo.Context, answer any, size int) error {
	readbudget.FreeGarbage(size) // The decoded returns are no longer needed.
	// A state run is in the answer twice, as its value and as its states. JSON is a little longer than msgpack.
	room := 2*size + size/4
	body, err := json.Append(make([]byte, 0, room), answer, json.TrustRawMessage|json.SortMapKeys)
	if err != nil {
		return err
	}
	_, err = wholeBody{c.Response()}.Write(append(body, '\n'))
	return err
}

// wholeBody takes the encoder's one write. With its length known, a large answer is not cut into chunks.
type wholeBody struct{ http.ResponseWriter }

func (w wholeBody) Write(body []byte) (int, error) {
	w.Header().Set(echo.HeaderContentLength, strconv.Itoa(len(body)))
	return w.ResponseWriter.Write(body)
}
