// Package link is the link to Salt: one small interface, which native and proxy implement.
// Gathering returns, timeouts, subsets and batches are written once, above it.
// It depends only on api and normalize.
package link

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// Link speaks to one Salt master. It is safe for concurrent use, and never sends a request twice.
//
// Its errors carry an api.Code: Unauthenticated for a bad password or token, Forbidden for a denial,
// MasterUnavailable when the request surely did nothing, OutcomeUnknown when a write was sent and
// not acknowledged, NoMatch for a publish that reaches nobody, and MasterError for the rest.
// None holds a secret or a traceback.
type Link interface {
	// Ping checks that the master answers.
	Ping(ctx context.Context) error
	// Login asks the master's eauth for a token.
	Login(ctx context.Context, credentials Credentials) (Token, error)
	// CheckToken tells whom a token belongs to.
	CheckToken(ctx context.Context, token string) (Token, error)
	// Revoke ends a token. One that has already ended is no error.
	Revoke(ctx context.Context, token string) error
	// Publish sends a job to minions. Its returns arrive as events, possibly before Publish returns.
	Publish(ctx context.Context, as Identity, p Publication) (Ack, error)
	// Runner starts a runner and gives its jid. The result arrives as the event salt/run/JID/ret.
	Runner(ctx context.Context, as Identity, call Call) (jid string, err error)
	// Wheel runs a wheel function to its end.
	Wheel(ctx context.Context, as Identity, call Call) (WheelResult, error)
	// Fire puts an event on the master's bus.
	Fire(ctx context.Context, tag string, data *value.Map) error
	// Listen feeds the bus to l until ctx ends, and reconnects by itself.
	Listen(ctx context.Context, l Listener)
}

// Relay is a Link that can hand a whole lowstate to a salt-api, for the clients that run inside it.
type Relay interface {
	Lowstate(ctx context.Context, as Identity, low *value.Map) (any, error)
}

// Listener hears the bus. Its methods are called one at a time, in order, and must not block:
// a subscriber that stops reading stalls the master's other subscribers.
type Listener interface {
	// Connected says that every event from now on will be heard.
	Connected()
	// Event delivers one event. Listeners share its data, and must not change it.
	Event(e Event)
	// Disconnected says that events are being missed, until the next Connected.
	Disconnected(cause error)
}

// DrainListener is a Listener that also wants to know when it has heard everything that has reached this process.
type DrainListener interface {
	Listener
	// Drained says that every event which arrived before this time has been delivered. It is called several times
	// a second while the bus is connected, unless events keep waiting to be read.
	Drained(at time.Time)
}

// TellDrained calls a listener's Drained, if it has one.
func TellDrained(l Listener, at time.Time) {
	if d, ok := l.(DrainListener); ok {
		d.Drained(at)
	}
}

// Event is one message of the bus, as Salt sent it. It may hold secrets.
type Event struct {
	Tag  string
	Data *value.Map
}

// Identity says as whom a request is sent. The zero Identity is nobody, and links refuse it.
type Identity struct {
	// Token is a caller's Salt token.
	Token string
	// User is the name of the token's owner, which the master checks against publisher_acl_blacklist.
	User string
	// Login, if not nil, is sent too, so that the master asks the eauth's module for the caller's rights.
	// One that has a password goes in the token's place.
	Login *Credentials
	// Refusal, if not nil, says why this caller has no Salt token, and so can send nothing.
	Refusal error
	self    bool
}

// Self is saltgate's own identity: the master's key on the native link, a configured account on the
// proxy link. It reads and asks whether jobs are running. No caller's request is ever sent with it.
func Self() Identity { return Identity{self: true} }

// IsSelf reports whether the identity came from Self.
func (id Identity) IsSelf() bool { return id.self }

// ByPassword reports whether requests carry the caller's password, and no token.
func (id Identity) ByPassword() bool { return id.Login != nil && id.Login.Password != "" }

// Credentials are what a user logs in with.
type Credentials struct {
	Eauth, Username, Password string
	// Extra holds further fields that the eauth module reads, such as token_expire. It may be nil.
	Extra *value.Map
}

// Token is a login as the master keeps it.
type Token struct {
	Value, Name, Eauth string
	Groups             []string
	Start, Expire      time.Time
	// AuthList is the ACL that the master keeps in the token under keep_acl_in_token, if HasAuthList.
	AuthList    []any
	HasAuthList bool
}

// Publication is a job for minions, in the form that the master takes.
type Publication struct {
	// Tgt is a string or a list, with nodegroups already expanded.
	Tgt     any
	TgtType string
	// Fun is a function's name, or a list of them.
	Fun any
	// Arg ends with the keyword arguments, as a map marked __kwarg__. With a list of functions it is a list of such lists.
	Arg []any
	// Ret names returners, separated by commas.
	Ret string
	// JID is empty unless a caller of the salt-api dialect chose one.
	JID string
	// Options go in the load's kwargs: delimiter, metadata, ret_config, ret_kwargs, module_executors,
	// executor_opts, nocache and start_event. Links drop any other key. It may be nil.
	Options *value.Map
}

// Ack is the master's acceptance of a publication.
type Ack struct {
	JID string
	// Minions are those that the master expects to answer. Missing are listed ids that have no key.
	Minions, Missing []string
}

// Call is a runner, wheel or minion function with its arguments.
type Call struct {
	Fun   string
	Arg   []any
	Kwarg *value.Map
}

// Keywords gives the field "kwarg" of a request for the call. Under "arg" and "kwarg" it has the arguments, where a
// runner takes them from and where earlier releases check an ACL's limits. Beside those it has the keywords again,
// for the check of later releases.
func (c Call) Keywords() *value.Map {
	keywords := c.Kwarg.Clone()
	keywords.Set("arg", c.Arg)
	keywords.Set("kwarg", c.Kwarg)
	return keywords
}

// WheelResult is the end of a wheel call. It may hold a private key or a traceback.
type WheelResult struct {
	JID     string
	Success bool
	Return  any
}

// Reader runs a function under saltgate's own identity and gives its result; one that fails is an error.
// Each call leaves a job in the master's cache, so nothing may poll through it while the gateway is idle.
type Reader interface {
	ReadRunner(ctx context.Context, call Call) (any, error)
	ReadWheel(ctx context.Context, call Call) (any, error)
	ReadMinion(ctx context.Context, minion string, call Call) (any, error)
}
