package netapi

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/normalize/value"
)

// Hook fires a webhook's event, whose tag ends with path. The caller is nil where webhooks need no login.
func (c *Client) Hook(ctx context.Context, caller *auth.Caller, path []string, data *value.Map) error {
	if caller != nil && caller.MayWrite() != nil { // The master is not asked about an event.
		return caller.MayWrite()
	}
	tag := strings.Join(append([]string{"salt/netapi/hook"}, path...), "/")
	if !utf8.ValidString(tag) { // Salt's own listeners raise on such a tag.
		return api.InvalidRequest.Errorf("A webhook's path must be UTF-8")
	}
	return c.o.Link.Fire(ctx, tag, data)
}
