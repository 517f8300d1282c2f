package saltapi

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// A YAML node takes about a kilobyte to parse. So its marks are counted first, and large documents take turns.
const (
	yamlMarks    = ",-:?[{"
	maxYAMLMarks = 200_000
	// maxStrangerMarks is the limit without a session.
	maxStrangerMarks = 50_000
	largeYAML        = 4 << 10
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

// admitYAML comes before the parsing of all the YAML in a body, and done after it.
func (r *request) admitYAML(texts ...string) (done func(), err error) {
	size, marks, anchored := 0, 0, false
	for _, text := range texts {
		size, anchored = size+len(text), anchored || strings.Contains(text, "&") && strings.Contains(text, "*")
		for _, mark := range yamlMarks {
			marks += strings.Count(text, string(mark))
		}
	}
	limit := maxYAMLMarks
	if r.caller == nil {
		limit = maxStrangerMarks
	}
	switch {
	case marks > limit:
		return nil, refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The YAML has more than %d of the characters %s; send it as JSON.", limit, yamlMarks))
	case size > largeYAML || anchored:
		return guard.TakeTurn(r.Request)
	}
	return func() {}, nil
}

// holdYAML counts what a text of some size has grown into, which with aliases is known only afterwards.
func (r *request) holdYAML(data any, size int) error {
	return guard.HoldValues(r.Request, max(value.Weigh(data)-size, 0)/value.BareWeight)
}
