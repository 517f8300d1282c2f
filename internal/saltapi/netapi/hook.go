package netapi

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// echoTimeout is how long a webhook waits to hear its own event. On the proxy link a runner has to start first.
const echoTimeout = 5 * time.Second

// Hook fires a webhook's event, whose tag ends with path. The caller is nil where webhooks need no login.
// It gives the event's id in the streams, or "" if the event was fired and not heard back.
func (c *Client) Hook(ctx context.Context, caller *auth.Caller, path []string, data *value.Map) (id string, err error) {
	if caller != nil && caller.MayWrite() != nil { // The master is not asked about an event.
		return "", caller.MayWrite()
	}
	tag := strings.Join(append([]string{"salt/netapi/hook"}, path...), "/")
	if !utf8.ValidString(tag) { // Salt's own listeners raise on such a tag.
		return "", api.InvalidRequest.Errorf("A webhook's path must be UTF-8")
	}
	echo := c.o.Bus.Expect(func(e link.Event) bool {
		return e.Tag == tag && value.Equal(e.Data.Get("headers"), data.Get("headers")) &&
			value.Equal(e.Data.Get("body"), data.Get("body"))
	})
	defer echo.Close()
	if err := c.o.Link.Fire(ctx, tag, data); err != nil || !c.o.Bus.Connected() {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, echoTimeout)
	defer cancel()
	return echo.ID(ctx), nil
}
