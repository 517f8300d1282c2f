package saltapi

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// A YAML node takes about a kilobyte to parse. So the marks that can start a node are counted before parsing,
// and large documents are parsed one at a time.
const (
	yamlMarks    = ",-:?[{"
	maxYAMLMarks = 200_000
	// maxAnonymousMarks is the limit without a session.
	maxAnonymousMarks = 50_000
	largeYAML         = 4 << 10
)

func (r *request) decodeYAML(raw []byte) (any, error) {
	done, err := r.admitYAML(string(raw))
	if err != nil {
		return nil, err
	}
	defer done()
	data, err := parseDocument("YAML", saltyaml.Parse, raw)
	if err != nil {
		return nil, err
	}
	return data, r.holdYAML(data, len(raw))
}

// admitYAML checks the limits for all the YAML in a body, and may wait for the decoder. Call done after parsing.
func (r *request) admitYAML(texts ...string) (done func(), err error) {
	var size, marks int
	anchored := false
	for _, text := range texts {
		size += len(text)
		if strings.Contains(text, "&") && strings.Contains(text, "*") {
			anchored = true
		}
		for _, mark := range yamlMarks {
			marks += strings.Count(text, string(mark))
		}
	}
	limit := maxYAMLMarks
	if r.caller == nil {
		limit = maxAnonymousMarks
	}
	switch {
	case marks > limit:
		message := fmt.Sprintf("The YAML has more than %d of the characters %s; send it as JSON.", limit, yamlMarks)
		return nil, refusal(http.StatusRequestEntityTooLarge, message)
	case size > largeYAML || anchored:
		return guard.LockDecoder(r.Request)
	}
	return func() {}, nil
}

// holdYAML charges the request for how far the parsed data outgrew its text of size bytes.
// Aliases can make that large, and it is known only after parsing.
func (r *request) holdYAML(data any, size int) error {
	return guard.HoldValues(r.Request, max(value.Weigh(data)-size, 0)/value.BareWeight)
}
