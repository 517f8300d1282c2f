package saltapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// maxLoginBody bounds the bodies that hold only credentials, which anybody may send.
	maxLoginBody = 64 << 10
	// A YAML node takes about a kilobyte to parse. So its marks are counted first, and large documents take turns.
	yamlMarks    = ",-:?[{"
	maxYAMLMarks = 200_000
	largeYAML    = 4 << 10
)

var largeYAMLTurn sync.Mutex

// readBody fills in the request's raw body and its data. An empty body has no data, whatever its type.
func (r *request) readBody(limit int64, onlyCredentials bool) error {
	named := "max_request_body_size"
	if onlyCredentials && limit > maxLoginBody {
		limit, named = maxLoginBody, "the limit for a login"
	}
	raw, err := io.ReadAll(http.MaxBytesReader(r.out.Writer, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body is larger than %s, which is %d bytes.", named, limit))
	} else if errors.Is(err, api.RateLimited) {
		return err
	} else if err != nil {
		return &page{http.StatusBadRequest, "The body could not be read", err}
	}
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
		return parseYAML(raw)
	case "text/plain": // Browsers label JSON so when a page sets no type.
		if data, err := parseDocument("JSON", value.ParsePythonJSON, raw); err == nil {
			return data, nil
		}
		return value.FromBytes(raw), nil
	}
	return nil, refusal(http.StatusNotAcceptable, "Content type not supported")
}

func parseYAML(raw []byte) (any, error) {
	if len(raw) > largeYAML {
		marks := 0
		for _, mark := range []byte(yamlMarks) {
			marks += bytes.Count(raw, []byte{mark})
		}
		if marks > maxYAMLMarks {
			return nil, refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The YAML has more than %d of the characters %s; send it as JSON.", maxYAMLMarks, yamlMarks))
		}
		largeYAMLTurn.Lock()
		defer largeYAMLTurn.Unlock()
	}
	return parseDocument("YAML", saltyaml.Parse, raw)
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
