package netapi

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Hook fires a webhook's event, whose tag ends with path.
func (c *Client) Hook(ctx context.Context, path []string, data *value.Map) error {
	tag := strings.Join(append([]string{"salt/netapi/hook"}, path...), "/")
	if !utf8.ValidString(tag) { // Salt's own listeners raise on such a tag.
		return api.InvalidRequest.Errorf("A webhook's path must be UTF-8")
	}
	return c.o.Link.Fire(ctx, tag, data)
}
