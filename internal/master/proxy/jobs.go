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
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/master/protocol"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// sshTimeout is long, since salt-ssh answers only when the whole job is over.
const sshTimeout = time.Hour

// Publish implements master.Link. The Ack has no Missing, which salt-api leaves out.
func (l *Link) Publish(ctx context.Context, as master.Identity, p master.Publication) (master.Ack, error) {
	low, options := protocol.PublishFields(p)
	for name, v := range options.All() {
		low.Set(name, v)
	}
	answer, err := l.command(ctx, "local_async", as, l.options.Timeout, low)
	if err != nil {
		return master.Ack{}, err
	}
	return protocol.ReadAck(asMap(answer), p)
}

// Runner implements master.Link.
func (l *Link) Runner(ctx context.Context, as master.Identity, call master.Call) (string, error) {
	var err error
	if call.Arg, err = quoteArguments(call.Arg); err != nil {
		return "", err
	}
	low := protocol.Arguments(call)
	low.Set("fun", call.Fun)
	answer, err := l.command(ctx, "runner_async", as, l.options.Timeout, low)
	if errors.Is(err, errRaised) { // A runner that may have started gives a 503 instead.
		return "", api.MasterError.Errorf("salt-api did not start the runner %.100s: there may be no such function", call.Fun)
	} else if err != nil {
		return "", err
	}
	return protocol.ReadJID(asMap(answer))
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
		if _, kwarg := saltarg.Parse([]any{text}); kwarg.Len() > 0 {
			return nil, api.Unsupported.Errorf("salt-api would take argument %d of the runner for a keyword: pass it in kwarg", i+1)
		}
		// Go's escapes are also YAML's. With a # in it, salt-api would keep the quotes.
		quoted[i] = strings.ReplaceAll(strconv.QuoteToASCII(text), "#", `\x23`)
	}
	return quoted, nil
}

// Wheel implements master.Link.
func (l *Link) Wheel(ctx context.Context, as master.Identity, call master.Call) (master.WheelResult, error) {
	low, err := protocol.WheelFields(call, as.User)
	if err != nil {
		return master.WheelResult{}, err
	}
	answer, err := l.command(ctx, "wheel", as, l.options.Timeout*protocol.WheelPatience, low)
	if err != nil {
		return master.WheelResult{}, err
	}
	return protocol.ReadWheel(asMap(answer))
}

// Lowstate passes a command for the ssh client on as it is, but for its client and credentials. salt-api checks it.
func (l *Link) Lowstate(ctx context.Context, as master.Identity, low *value.Map) (any, error) {
	low = low.Clone()
	for _, field := range []string{"token", "eauth", "username", "password"} {
		low.Delete(field)
	}
	return l.command(ctx, "ssh", as, sshTimeout, low)
}

// Fire implements master.Link with the runner event.send, as salt-api's own hook would change the tag and the data.
func (l *Link) Fire(ctx context.Context, tag string, data *value.Map) error {
	if err := protocol.CheckTag(tag); err != nil {
		return err
	}
	_, err := l.Runner(ctx, master.Self(), master.Call{Fun: "event.send", Kwarg: value.NewMap("tag", tag, "data", data)})
	return err
}

// command is the one way in which a job leaves, so that none can leave without a session.
func (l *Link) command(ctx context.Context, client string, as master.Identity, timeout time.Duration, low *value.Map) (any, error) {
	if !fitsJSON(low) {
		return nil, api.Unsupported.Errorf("salt-api takes JSON, which has no bytes, times, NaN or keys that are not text")
	}
	low.Set("client", client)
	var answers any
	send := func(session string) (err error) {
		answers, err = l.post(ctx, request{path: "/", session: session, body: []any{low}, timeout: timeout, write: true})
		return err
	}
	var err error
	if as.IsSelf() {
		err = l.asSelf(ctx, send)
	} else if err = protocol.CheckTokenForm(as.Token); err == nil {
		err = send(as.Token)
	}
	switch {
	case !errors.Is(err, errDenied):
		return first(answers), err
	case as.IsSelf():
		return nil, api.MasterError.Errorf("the master does not allow saltgate's account, %s, to run %s with the client %s",
			l.options.Account.Username, value.Str(low.Get("fun")), client)
	}
	return nil, protocol.Denied(as, low.Get("fun"))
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
