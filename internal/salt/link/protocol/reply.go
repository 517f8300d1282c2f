package protocol

import (
	"math"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// ErrBadLogin is the refusal of a name and password.
var ErrBadLogin = api.Unauthenticated.Errorf("the master refused this name, password and eauth")

// ErrRefused says that the master runs, and accepts no request of ours.
var ErrRefused = api.MasterError.Errorf("the Salt master refuses saltgate's requests as a \"bad load\": "+
	"it is a newer release than this saltgate knows, or its minimum_auth_version is above %d", release.ProtocolVersion)

// Denied is the refusal of a good login.
func Denied(as link.Identity, fun any) error {
	return api.Forbidden.Errorf("the master does not allow %s to run %.200s with this target and these arguments",
		as.User, value.Str(fun))
}

// NoMatch is the refusal of a publication that would reach nobody.
func NoMatch(p link.Publication) error {
	return api.NoMatch.Errorf("no minion matches the %s target %.200q", p.TgtType, value.Str(p.Tgt))
}

// Unknown is the error of a write that was sent and not acknowledged.
func Unknown(cause error) error {
	return api.OutcomeUnknown.Errorf("the request was sent and the master did not acknowledge it (%w): "+
		"it may have run, so look in the job history before sending it again", cause)
}

// ReadToken reads the master's description of a token. An empty reply is no token.
func ReadToken(reply *value.Map) (link.Token, bool) {
	token := link.Token{
		Value: reply.Text("token"), Name: reply.Text("name"), Eauth: reply.Text("eauth"),
		Groups: value.Strings(reply.Get("groups")),
		Start:  epoch(reply.Get("start")), Expire: epoch(reply.Get("expire")),
		AuthList: reply.List("auth_list"), HasAuthList: reply.Has("auth_list"),
	}
	return token, token.Value != ""
}

func epoch(v any) time.Time {
	seconds, _ := value.Number(v)
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
}

// ReadAck reads the acceptance of a publication, which lacks a jid if nobody matched.
func ReadAck(reply *value.Map, p link.Publication) (link.Ack, error) {
	if reply.Text("jid") == "" {
		return link.Ack{}, NoMatch(p)
	}
	return link.Ack{
		JID: reply.Text("jid"), Minions: value.Strings(reply.Get("minions")),
		Missing: value.Strings(reply.Get("missing")),
	}, nil
}

// ReadJID reads the acceptance of a runner.
func ReadJID(reply *value.Map) (string, error) {
	if reply.Text("jid") == "" {
		return "", api.MasterError.Errorf("the master did not start the runner; its log has the cause")
	}
	return reply.Text("jid"), nil
}

// ReadWheel reads the end of a wheel call.
func ReadWheel(reply *value.Map) (link.WheelResult, error) {
	data := reply.Map("data")
	if data.Text("jid") == "" {
		return link.WheelResult{}, api.MasterError.Errorf(
			"the master gave no result for the wheel function; its log has the cause")
	}
	return link.WheelResult{
		JID: data.Text("jid"), Success: value.Truthy(data.Get("success")), Return: data.Get("return"),
	}, nil
}
