package native

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

// Publish implements link.Link.
func (l *Link) Publish(ctx context.Context, as link.Identity, p link.Publication) (link.Ack, error) {
	m := l.config()
	if cache := m.Opts.Text("ext_job_cache"); cache != "" {
		p.Ret = strings.TrimPrefix(p.Ret+","+cache, ",")
	}
	load, options := protocol.PublishFields(p)
	load.Set("kwargs", options)
	load.Set("user", as.User)
	if as.IsSelf() {
		load.Set("user", m.User)
	}
	reply, err := l.command(ctx, "publish", as, l.timeout, load, options)
	if err != nil {
		return link.Ack{}, err
	}
	ack := reply.Map("load")
	if !ack.Has("minions") {
		// The master raised an exception, and does not say whether before or after it published.
		return link.Ack{}, protocol.Unknown(errors.New("it failed on the request, and its log has the cause"))
	}
	return protocol.ReadAck(ack, p)
}

// Runner implements link.Link.
func (l *Link) Runner(ctx context.Context, as link.Identity, call link.Call) (string, error) {
	load := protocol.RunnerFields(call)
	if as.ByPassword() {
		load.Delete("arg") // salt-api does not send this copy, and an eauth's module may refuse a field that it lacks.
	}
	reply, err := l.command(ctx, "runner", as, l.timeout, load, load)
	if err != nil {
		return "", err
	}
	return protocol.ReadJID(reply)
}

// Wheel implements link.Link.
func (l *Link) Wheel(ctx context.Context, as link.Identity, call link.Call) (link.WheelResult, error) {
	load, err := protocol.WheelFields(call, as.User, l.source.Current().Release)
	if err != nil {
		return link.WheelResult{}, err
	}
	reply, err := l.command(ctx, "wheel", as, l.timeout*protocol.WheelPatience, load, load)
	if err != nil {
		return link.WheelResult{}, err
	}
	return protocol.ReadWheel(reply)
}

// command is the one way in which a job leaves, so that none can leave unsigned.
func (l *Link) command(
	ctx context.Context, cmd string, as link.Identity, timeout time.Duration, load, tokenHolder *value.Map,
) (*value.Map, error) {
	load.Set("cmd", cmd)
	if err := l.sign(as, load, tokenHolder); err != nil {
		return nil, err
	}
	answer, err := l.request(ctx, write, timeout, load)
	if err != nil {
		return nil, err
	}
	reply := value.AsMap(answer)
	if refusal := reply.Map("error"); refusal != nil {
		return nil, l.refusal(ctx, as, load.Get("fun"), refusal)
	}
	// Releases differ in whether they put this one error, which has no name, in a load.
	if reply.Has("error") || reply.Map("load").Has("error") && !reply.Map("load").Has("minions") {
		return nil, failed("giving the job a jid")
	}
	return reply, nil
}

// refusal translates the master's named errors. After any of them nothing has run.
func (l *Link) refusal(ctx context.Context, as link.Identity, fun any, refusal *value.Map) error {
	name := refusal.Text("name")
	switch {
	case name == "SaltInvocationError":
		return api.InvalidRequest.Errorf("%s", refusal.Text("message"))
	case as.IsSelf():
		return api.MasterError.Errorf("the master refused saltgate's own call of %s with an %s", value.Str(fun), name)
	case name == "AuthenticationError":
		return protocol.ErrBadToken
	case name == "AuthorizationError", name == "EauthAuthenticationError": // The password has just been accepted.
		return protocol.Denied(as, fun)
	case name == "TokenAuthenticationError": // Runners and wheel say this of a bad token and of a denial alike.
		if _, err := l.CheckToken(ctx, as.Token); err != nil {
			return err
		}
		return protocol.Denied(as, fun)
	}
	return failed(value.Str(fun) + " with " + name)
}
