package netapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// defaultRunnerTimeout is Salt's default for rest_timeout.
const defaultRunnerTimeout = 5 * time.Minute

// runner serves runner and runner_async.
func (c *Client) runner(ctx context.Context, caller *auth.Caller, low *value.Map) (any, error) {
	call, err := c.runnerCall(ctx, caller, low)
	if err != nil {
		return nil, err
	}
	if low.Text("client") == "runner_async" {
		run, err := c.startRunner(ctx, "runner_async", call)
		if err != nil {
			return nil, err
		}
		defer run.Close()
		return value.NewMap("tag", "salt/run/"+run.JID, "jid", run.JID), nil
	}
	timeout := cmp.Or(seconds(low.Get("timeout")), seconds(c.o.Config().Opts.Get("rest_timeout")), defaultRunnerTimeout)
	var end link.Event
	result, err := through(ctx, c.o.Shortcuts, call, func(ctx context.Context, call *Call) (_ any, err error) {
		end, err = c.awaitRunner(ctx, call, timeout)
		return normalize.CutTraceback(end.Data.Get("return")), err
	})
	if err != nil || !value.Truthy(low.Get("full_return")) {
		return result, err
	}
	data := envelope(call, end.Data, result)
	return value.NewMap("data", data, "tag", "salt/run/"+data.Text("jid")+"/ret"), nil
}

// runnerCall gathers keywords from key=value in arg, from kwarg and from the lowstate's own fields. The last wins.
func (c *Client) runnerCall(ctx context.Context, caller *auth.Caller, low *value.Map) (*Call, error) {
	fun, err := masterFunction(low)
	if err != nil {
		return nil, err
	}
	if err := saltarg.Check(arguments(low)); err != nil {
		return nil, err
	}
	fields := without(low, "client", "fun", "arg", "kwarg", "token", "eauth", "username", "password", "user", "key")
	if low.Text("client") == "runner" {
		fields = without(fields, "timeout", "full_return")
	}
	arg, kwarg := saltarg.Parse(arguments(low))
	call := &Call{Caller: caller, Kind: api.KindRunner, Fun: fun, Arg: arg, Kwarg: merge(kwarg, low.Map("kwarg"), fields)}
	call.Kwarg.Delete(saltarg.Marker)
	settings := c.o.Config()
	call.hiddenArguments = settings.Remote && settings.Release.ChecksOwnArguments()
	return call, c.resolveAliases(ctx, call)
}

// resolveAliases turns expr_form and match into tgt_type, if the runner takes one and has no other use for them.
func (c *Client) resolveAliases(ctx context.Context, call *Call) error {
	given := call.Kwarg.Only(aliases...)
	if given.Len() == 0 {
		return nil
	}
	takes, err := c.signatures.of(ctx, &Call{Caller: call.Caller, Fun: call.Fun})
	position := slices.Index(takes.params, "tgt_type")
	// If the signature is unknown, guess that the runner takes a target when the call has expr_form, which has no
	// other meaning, or has tgt beside match.
	guessed := takes.asked.IsZero() && (given.Has("expr_form") || call.Kwarg.Has("tgt"))
	if err != nil || position < 0 && !guessed {
		return err
	}
	given = without(given, takes.params...)
	for alias := range given.All() {
		call.Kwarg.Delete(alias)
	}
	positional := position >= 0 && position < len(call.Arg)
	given.Set("tgt_type", call.Kwarg.Get("tgt_type"))
	if positional {
		given.Set("tgt_type", call.Arg[position])
	}
	tgtType, err := c.targetType(call.Caller, given)
	if tgtType != "" && !positional {
		call.Kwarg.Set("tgt_type", tgtType)
	}
	return err
}

// startRunner leaves out the keywords that the runner lacks, as salt-api does.
func (c *Client) startRunner(ctx context.Context, client string, call *Call) (*jobs.Run, error) {
	takes := unknownSignature
	// Asking costs a job. Without keywords only the runner's existence is in question, which its result will settle.
	if call.Kwarg.Len() > 0 || client == "runner_async" {
		var err error
		takes, err = c.signatures.of(ctx, call)
		if err != nil {
			return nil, err
		}
	}
	kwarg := value.NewMap()
	for keyword, v := range call.Kwarg.All() {
		if takes.takes(keyword) {
			kwarg.Append(keyword, v)
		}
	}
	run, err := c.o.Jobs.Start(ctx, call.Caller, jobs.Request{
		Kind: api.KindRunner, Client: client, Fun: call.Fun, Arg: call.Arg, Kwarg: kwarg, Stream: client == "runner",
	})
	return run, inSaltsWords(err, api.KindRunner, call.Caller)
}

func (c *Client) awaitRunner(ctx context.Context, call *Call, timeout time.Duration) (link.Event, error) {
	run, err := c.startRunner(ctx, "runner", call)
	if err != nil {
		return link.Event{}, err
	}
	defer run.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	end, err := run.Next(ctx)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) {
		err = api.OutcomeUnknown.Errorf("The runner job %s %w, and may still be running", run.JID, ErrTimeout)
	} else if end.Data.Get("success") == false {
		_, err = c.signatures.of(ctx, &Call{Caller: call.Caller, Fun: call.Fun})
	}
	return end, err
}

// envelope puts a result into the data of a runner's or wheel function's last event.
// If a shortcut answered, no job ran, and the envelope is made up under a jid that no cache holds.
func envelope(call *Call, sent *value.Map, result any) *value.Map {
	if sent != nil {
		return merge(ZonelessStamp(sent), value.NewMap("return", result))
	}
	now := time.Now().UTC()
	jid := normalize.JIDAt(now)
	data := value.NewMap("fun", string(call.Kind)+"."+call.Fun, "jid", jid, "user", call.Caller.Name)
	switch {
	case call.Kind == api.KindWheel:
		data.Append("tag", "salt/wheel/"+jid)
	case call.Kwarg.Len() > 0:
		data.Append("fun_args", append(slices.Clone(call.Arg), call.Kwarg))
	default:
		data.Append("fun_args", call.Arg)
	}
	return merge(data, value.NewMap("_stamp", now.Format(value.StampLayout), "return", result, "success", true))
}
