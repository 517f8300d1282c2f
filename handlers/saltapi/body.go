package saltapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxLoginBody bounds the bodies that hold little but credentials, which anybody may send.
const maxLoginBody = 64 << 10

// readBody fills in the request's raw body.
func (r *request) readBody(limit int64, onlyCredentials bool) (err error) {
	limitName := "max_request_body_size"
	if onlyCredentials && limit > maxLoginBody {
		limit = maxLoginBody
		limitName = "the limit for a login"
	}
	r.raw, err = guard.ReadBody(r.Request, limit, r.caller != nil)
	if errors.Is(err, api.TooLarge) {
		message := fmt.Sprintf("The body is larger than %s, which is %d bytes.", limitName, limit)
		return refusal(http.StatusRequestEntityTooLarge, message)
	}
	return err
}

// decodeBody gives the data of the raw body. An empty one has none, whatever its type.
func (r *request) decodeBody() (data any, err error) {
	if len(r.raw) == 0 {
		return data, nil
	}
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	raw := bytes.TrimPrefix(r.raw, []byte("\ufeff"))
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case "application/x-www-form-urlencoded":
		return r.decodeForm(string(raw))
	case jsonType:
		return r.decodeJSON(raw)
	case yamlType, "text/yaml":
		return r.decodeYAML(raw)
	case "text/plain": // Browsers label JSON so when a page sets no type.
		data, err = r.decodeJSON(raw)
		if errors.Is(err, api.RateLimited) || errors.Is(err, api.TooLarge) && json.Valid(raw) {
			return nil, err
		}
		if err != nil {
			data = value.FromBytes(raw)
		}
		return data, nil
	}
	return nil, refusal(http.StatusNotAcceptable, "Content type not supported")
}

func (r *request) decodeJSON(raw []byte) (any, error) {
	if err := guard.HoldValues(r.Request, value.CountJSON(raw)); err != nil {
		return nil, err
	}
	return parseDocument("JSON", value.ParsePythonJSON, raw)
}

func parseDocument(format string, parse func([]byte) (any, error), raw []byte) (any, error) {
	invalid := "Invalid " + format + " document"
	if !utf8.Valid(raw) {
		return nil, &page{http.StatusBadRequest, invalid, errors.New("the body is not UTF-8")}
	}
	data, err := parse(raw)
	if err != nil {
		return nil, &page{http.StatusBadRequest, invalid, err}
	}
	return data, nil
}

// lowstates gives the calls that the body asks for. One object stands for a list of one.
func (r *request) lowstates() ([]*value.Map, error) {
	if one, _ := r.data.(*value.Map); one.Len() > 0 {
		return []*value.Map{one}, nil
	}
	list, ok := r.data.([]any)
	if !ok {
		return nil, refusal(http.StatusBadRequest, "Lowstates must be a list")
	}
	lows := make([]*value.Map, len(list))
	for i, item := range list {
		lows[i], ok = item.(*value.Map)
		if !ok {
			return nil, refusal(http.StatusBadRequest, fmt.Sprintf("Lowstate %d is not an object", i+1))
		}
	}
	return lows, nil
}

// firstLowstate is for the routes that read one object and ignore any others.
func (r *request) firstLowstate() (*value.Map, error) {
	lows, err := r.lowstates()
	if err != nil {
		return nil, err
	}
	if len(lows) == 0 {
		return nil, refusal(http.StatusBadRequest, "The list of lowstates is empty")
	}
	return lows[0], nil
}
