package saltapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// bodyTimeout is how long a client may take to send its body.
const bodyTimeout = 2 * time.Minute

// readBody fills in the request's raw body and its data. An empty body has no data, whatever its type.
func (r *request) readBody(limit int64) error {
	control := http.NewResponseController(r.out.Writer)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // It fails only on a connection that has gone.
	raw, err := io.ReadAll(http.MaxBytesReader(r.out.Writer, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body is larger than max_request_body_size, which is %d bytes.", limit))
	} else if err != nil {
		return &page{http.StatusBadRequest, "The body could not be read", err}
	}
	_ = control.SetReadDeadline(time.Time{})
	if r.raw = raw; len(raw) > 0 {
		r.data, err = parseBody(r.Header.Get("Content-Type"), raw)
	}
	return err
}

func parseBody(contentType string, raw []byte) (any, error) {
	mediaType, _, _ := strings.Cut(contentType, ";")
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case "application/x-www-form-urlencoded":
		if bytes.Count(raw, []byte("&")) >= maxFormFields {
			return nil, refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The form has more than %d fields.", maxFormFields))
		}
		return parseForm(string(raw)), nil
	case jsonType:
		return parseDocument("JSON", value.ParsePythonJSON, raw)
	case yamlType, "text/yaml":
		return parseDocument("YAML", saltyaml.Parse, raw)
	case "text/plain": // Browsers label JSON so when a page sets no type.
		if data, err := parseDocument("JSON", value.ParsePythonJSON, raw); err == nil {
			return data, nil
		}
		return value.FromBytes(raw), nil
	}
	return nil, refusal(http.StatusNotAcceptable, "Content type not supported")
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
		if lows[i], ok = item.(*value.Map); !ok {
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
