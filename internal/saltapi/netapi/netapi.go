package netapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Clients are the ways in which a lowstate can ask to be run.
var Clients = []string{
	"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "ssh", "wheel", "wheel_async",
}

// ErrTimeout marks the error for a runner that outlasts its timeout. The runner goes on.
var ErrTimeout = errors.New("timed out")

// Options are what a Client needs. All but Shortcuts are required.
type Options struct {
	Jobs   *jobs.Service
	Logins *auth.Service
	Link   link.Link
	Bus    *bus.Bus
	// Config gives the master's present configuration.
	Config func() *config.Master
	// Shortcuts see a call in this order.
	Shortcuts []Shortcut
	Log       *slog.Logger
}

// Client runs lowstates. It is safe for concurrent use.
type Client struct {
	o          Options
	signatures *signatures
	// aliasUsers holds each user and keyword that has been logged.
	aliasUsers sync.Map
}

// New makes a client.
func New(o Options) *Client {
	return &Client{o: o, signatures: newSignatures(o.Jobs, o.Log)}
}

// Run runs one lowstate. Every client gives one result, but local_batch gives one for each minion.
//
// Only named fields of the lowstate reach the master, so a caller cannot set its command, key or user.
func (c *Client) Run(ctx context.Context, from Sender, low *value.Map) ([]any, error) {
	client := low.Text("client")
	if err := c.admit(from, low); err != nil {
		return nil, err
	}
	caller, release, err := c.identify(ctx, from, low)
	if err != nil {
		return nil, err
	}
	defer release()
	var result any
	switch client {
	case "local_batch":
		return c.localBatch(ctx, caller, low)
	case "local", "local_subset":
		result, err = c.local(ctx, caller, low)
	case "local_async":
		result, err = c.localAsync(ctx, caller, low)
	case "runner", "runner_async":
		result, err = c.runner(ctx, caller, low)
	case "wheel", "wheel_async":
		result, err = c.wheel(ctx, caller, low)
	case "ssh":
		result, err = c.ssh(ctx, caller, low)
	}
	return []any{result}, err
}

// admit makes the checks that come before a login, in salt-api's order and words.
func (c *Client) admit(from Sender, low *value.Map) error {
	if token, given := low.Lookup("token"); given && from.Session == nil && !wellFormed(token) {
		return api.Unauthenticated.Errorf("Invalid token")
	}
	client := low.Text("client")
	settings := c.o.Config()
	if !slices.Contains(Clients, client) {
		return api.InvalidRequest.Errorf("Invalid client specified: '%.200s'", value.Str(low.Get("client")))
	}
	if err := settings.RequireClient(client); err != nil {
		return err
	}
	if from.Session == nil && !low.Has("token") && !low.Has("eauth") {
		return api.Unauthenticated.Errorf("No authentication credentials given")
	}
	if value.Truthy(low.Get("raw_shell")) && !value.Truthy(settings.Opts.Get("netapi_allow_raw_shell")) {
		return api.Forbidden.Errorf("Raw shell option not allowed.")
	}
	return nil
}

func (c *Client) ssh(ctx context.Context, caller *auth.Caller, low *value.Map) (any, error) {
	upstream, ok := c.o.Link.(link.Relay)
	if !ok {
		return nil, api.Unsupported.Errorf("The ssh client runs inside salt-api, so saltgate can only pass it on: " +
			"start saltgate with --upstream.")
	}
	tgtType, err := c.targetType(caller, low)
	if err != nil {
		return nil, err
	}
	low = without(low, "expr_form", "match", "cmd", "key", "user")
	low.Set("tgt_type", cmp.Or(tgtType, target.Glob))
	return link.WhileWanted(ctx, func(ctx context.Context) (any, error) {
		return upstream.Lowstate(ctx, caller.Identity(), low)
	})
}
