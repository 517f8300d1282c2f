package netapi

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// ZonelessStamp gives an event's data with its _stamp in the one form that the dialect has on every release:
// UTC, without a zone. It does the same for an event that a minion has passed on under "data". It changes nothing in place.
func ZonelessStamp(data *value.Map) *value.Map {
	if stamp, zoned := strings.CutSuffix(data.Text("_stamp"), "+00:00"); zoned {
		data = merge(data, value.NewMap("_stamp", stamp))
	}
	if inner := data.Map("data"); inner.Has("_stamp") {
		data = merge(data, value.NewMap("data", ZonelessStamp(inner)))
	}
	return data
}
