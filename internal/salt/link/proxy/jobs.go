package proxy

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// sshTimeout is long, since salt-ssh answers only when the whole job is over.
	sshTimeout = time.Hour
	// neverResend is a publication's timeout in seconds, which is a year. Each time that it passes without an
	// acknowledgement, salt-api sends the job again, and a master that was only slow runs every copy.
	neverResend = 365 * 24 * 60 * 60
)

// Publish implements link.Link.
func (l *Link) Publish(ctx context.Context, as link.Identity, p link.Publication) (link.Ack, error) {
	low, options := protocol.PublishFields(p)
	for name, v := range options.All() {
		low.Set(name, v)
	}
	low.Set("timeout", neverResend)
	accepted := l.pulse.expect()
	answer, err := l.command(ctx, "local_async", as, l.options.Timeout, low)
	if err != nil {
		return link.Ack{}, err
	}
	ack, err := protocol.ReadAck(value.AsMap(answer), p)
	if err != nil {
		return ack, err
	}
	accepted()
	if p.TgtType == "list" {
		ack.Missing = missing(p.Tgt, ack.Minions)
	}
	return ack, nil
}

// missing works out the ids of a list that have no key, which salt-api leaves out of its answer.
func missing(list any, minions []string) []string {
	ids := value.Strings(list)
	if text, ok := list.(string); ok {
		ids = strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	}
	known := slices.Sorted(slices.Values(minions))
	return slices.DeleteFunc(ids, func(id string) bool {
		_, found := slices.BinarySearch(known, id)
		return found
	})
}

// Runner implements link.Link.
func (l *Link) Runner(ctx context.Context, as link.Identity, call link.Call) (string, error) {
	var err error
	call.Arg, err = quoteArguments(call.Arg)
	if err != nil {
		return "", err
	}
	low := protocol.Arguments(call)
	low.Set("fun", call.Fun)
	var jid string
	if as.IsSelf() {
		jid, err = l.read(ctx, low)
	} else {
		jid, err = l.startRunner(ctx, as, low)
	}
	if errors.Is(err, errRaised) { // A runner that may have started gives a 503 or 504 instead.
		return "", api.MasterError.Errorf(
			"salt-api did not start the runner %.100s: it is not available, or the log of salt-api has the cause", call.Fun)
	}
	return jid, err
}

func (l *Link) startRunner(ctx context.Context, as link.Identity, low *value.Map) (string, error) {
	if err := l.refuseResend(ctx); err != nil {
		return "", err
	}
	answer, err := l.onMaster(ctx, "runner_async", as, l.options.Timeout, low)
	if err != nil {
		return "", err
	}
	return protocol.ReadJID(value.AsMap(answer))
}

// quoteArguments protects text from salt-api, which reads each argument of a runner as YAML.
// No quoting survives its second reading, which takes name=value for a keyword.
func quoteArguments(args []any) ([]any, error) {
	quoted := slices.Clone(args)
	for i, arg := range args {
		text, ok := arg.(string)
		if !ok {
			continue
		}
		if _, _, isKeyword := saltarg.Keyword(text); isKeyword {
			return nil, api.Unsupported.Errorf(
				"salt-api would take argument %d of the runner for a keyword: pass it in kwarg", i+1)
		}
		// Go's escapes are also YAML's. With a # in it, salt-api would keep the quotes.
		quoted[i] = strings.ReplaceAll(strconv.QuoteToASCII(text), "#", `\x23`)
	}
	return quoted, nil
}

// Wheel implements link.Link.
func (l *Link) Wheel(ctx context.Context, as link.Identity, call link.Call) (link.WheelResult, error) {
	low, err := protocol.WheelFields(call, as.User, l.release())
	if err != nil {
		return link.WheelResult{}, err
	}
	if !as.IsSelf() { // saltgate's own only read.
		if err := l.refuseResend(ctx); err != nil {
			return link.WheelResult{}, err
		}
	}
	answer, err := l.onMaster(ctx, "wheel", as, l.options.Timeout*protocol.WheelPatience, low)
	if err != nil {
		return link.WheelResult{}, err
	}
	return protocol.ReadWheel(value.AsMap(answer))
}

// Lowstate passes a command for the ssh client on as it is, but for its client and credentials. salt-api checks it.
func (l *Link) Lowstate(ctx context.Context, as link.Identity, low *value.Map) (any, error) {
	low = low.Clone()
	for _, field := range []string{"token", "eauth", "username", "password"} {
		low.Delete(field)
	}
	return l.command(ctx, "ssh", as, sshTimeout, low)
}

// Fire implements link.Link with the runner event.send, as salt-api's own hook would change the tag and the data.
func (l *Link) Fire(ctx context.Context, tag string, data *value.Map) error {
	if err := protocol.CheckTag(tag); err != nil {
		return err
	}
	low := value.NewMap("fun", "event.send", "kwarg", value.NewMap("tag", tag, "data", data))
	_, err := l.startRunner(ctx, link.Self(), low)
	return err
}

// onMaster sends a runner or wheel call.
func (l *Link) onMaster(
	ctx context.Context, client string, as link.Identity, timeout time.Duration, low *value.Map,
) (any, error) {
	accepted := l.pulse.expect()
	answer, err := l.command(ctx, client, as, timeout, low)
	if err == nil {
		accepted()
	}
	return answer, err
}

// command sends one lowstate, and gives its answer.
func (l *Link) command(
	ctx context.Context, client string, as link.Identity, timeout time.Duration, low *value.Map,
) (any, error) {
	var answers any
	protocol.AddLogin(low, as)
	err := l.withSession(ctx, client, as, low, func(session string) (err error) {
		r := request{path: "/", session: session, body: []any{low}, timeout: timeout, write: true}
		if as.ByPassword() {
			r.path, r.session = "run", ""
		}
		answers, err = l.post(ctx, r)
		return err
	})
	return first(answers), err
}

// withSession is the one way in which a job leaves, so that none can leave without a session.
func (l *Link) withSession(
	ctx context.Context, client string, as link.Identity, low *value.Map, send func(session string) error,
) error {
	if !fitsJSON(low) {
		return api.Unsupported.Errorf("salt-api takes JSON, which has no bytes, times, NaN or keys that are not text")
	}
	low.Set("client", client)
	var err error
	if as.IsSelf() {
		err = l.asSelf(ctx, send)
	} else {
		if err := protocol.CheckTokenForm(as.Token); err != nil {
			return err
		}
		err = send(as.Token)
	}
	switch {
	case !errors.Is(err, errDenied):
		return err
	case as.IsSelf():
		return api.MasterError.Errorf("the master does not allow saltgate's account, %s, to run %s with the client %s",
			l.options.Account.Username, value.Str(low.Get("fun")), client)
	}
	return protocol.Denied(as, low.Get("fun"))
}

func fitsJSON(v any) bool {
	switch v := v.(type) {
	case []byte, time.Time:
		return false
	case float64:
		return !math.IsNaN(v) && !math.IsInf(v, 0)
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !fitsJSON(item) })
	case *value.Map:
		return !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool {
			_, named := e.Key.(string)
			return !named || !fitsJSON(e.Value)
		})
	}
	return true
}
