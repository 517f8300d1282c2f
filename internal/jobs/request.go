package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Request is a job to start.
type Request struct {
	// Kind is local if empty.
	Kind api.JobKind
	// Client is the name that netapi_enable_clients must list. It is Kind if empty.
	Client string
	// Fun is a name. A local job also takes a list of names, with a list for each in Arg.
	Fun   any
	Arg   []any
	Kwarg *value.Map
	// Stream keeps each return for Run.Next.
	Stream bool
	// Key, if not empty, makes the job run at most once for this caller, however often it is asked for.
	Key string

	// The rest is for local jobs only.

	Target target.Spec
	// Lenient publishes any target that Salt's own client would, instead of refusing a malformed one.
	Lenient bool
	// Metadata is usually a *value.Map.
	Metadata any
	// Ret, JID and Options are as in link.Publication.
	Ret, JID string
	Options  *value.Map
	// Timeout is how long minions have before they are asked whether they are working, and GatherTimeout
	// how long they have to say so. Zero means the master's setting.
	Timeout, GatherTimeout time.Duration

	// owner is the principal for whom the job is sent. It is empty in saltgate's own calls.
	owner string
}

// resolved checks a caller's request, and gives it with its target as the master takes it.
func (r Request) resolved(m *config.Master, check func(*target.Target) error) (Request, error) {
	r = r.withDefaults()
	if err := m.RequireClient(cmp.Or(r.Client, string(r.Kind))); err != nil {
		return r, err
	}
	if err := r.CheckCall(); err != nil {
		return r, err
	}
	if r.Kind != api.KindLocal {
		return r, nil
	}
	if r.JID != "" && !normalize.ValidJID(r.JID) {
		return r, invalidJID(r.JID)
	}
	if metadata, ok := r.Metadata.(*value.Map); ok {
		r.Metadata = nil
		if summary.WithoutIntent(metadata) != nil {
			r.Metadata = summary.WithoutIntent(metadata)
		}
	}
	if r.Lenient {
		var err error
		r.Target, err = target.Expand(r.Target, m.Nodegroups)
		return r, err
	}
	parsed, err := target.Parse(r.Target, m.Targeting())
	if err != nil {
		return r, err
	}
	r.Target = parsed.Publish
	return r, check(parsed)
}

func (r Request) withDefaults() Request {
	r.Kind = cmp.Or(r.Kind, api.KindLocal)
	if names, several := r.Fun.([]any); several && len(r.Arg) == 0 && !r.Lenient {
		r.Arg = slices.Repeat([]any{[]any{}}, len(names))
	}
	return r
}

// CheckCall refuses a function or arguments of the wrong form, as Start does.
func (r Request) CheckCall() error {
	r = r.withDefaults()
	names, several := r.Fun.([]any)
	if !several {
		names = []any{r.Fun}
	}
	unnamed := func(v any) bool {
		name, _ := v.(string)
		return strings.TrimSpace(name) == ""
	}
	notList := func(v any) bool {
		_, ok := v.([]any)
		return !ok
	}
	switch {
	case len(names) == 0 || slices.ContainsFunc(names, unnamed):
		return api.InvalidRequest.Errorf("fun must be the name of a function, such as test.ping")
	case normalize.ClaimsPrivacy(r.Arg, r.Kwarg):
		return api.InvalidRequest.Errorf("the keyword %s is reserved for saltgate's own calls", normalize.PrivateMark)
	case !several:
		return nil
	case r.Kind != api.KindLocal:
		return api.InvalidRequest.Errorf("a %s job takes one function, not a list", r.Kind)
	case r.Lenient:
		return nil
	case r.Kwarg.Len() > 0:
		return api.InvalidRequest.Errorf("kwarg cannot go with a list of functions; give each its arguments in arg")
	case len(r.Arg) != len(names) || slices.ContainsFunc(r.Arg, notList):
		return api.InvalidRequest.Errorf("with %d functions, arg must hold %[1]d lists, one for each", len(names))
	}
	return nil
}

func invalidJID(jid string) error {
	return api.InvalidRequest.Errorf("%.70q is not a jid, which is a time in 20 digits, such as 20270102150405000000", jid)
}

func (r Request) call() link.Call {
	fun, _ := r.Fun.(string)
	return link.Call{Fun: fun, Arg: r.Arg, Kwarg: r.Kwarg}
}

func (r Request) noCache() bool { return value.Truthy(r.Options.Get("nocache")) }

// load gives the request's functions and arguments as a job has them.
func (r Request) load() normalize.Load {
	load := normalize.ParseLoad("", value.NewMap("fun", r.Fun, "arg", r.publication().Arg))
	load.Kind = r.Kind
	return load
}

func (r Request) publication() link.Publication {
	p := link.Publication{
		Tgt: r.Target.Tgt, TgtType: cmp.Or(r.Target.Type, target.Glob), Fun: r.Fun, Arg: append([]any{}, r.Arg...),
		Ret: r.Ret, JID: r.JID, Options: r.Options.Clone(),
	}
	if r.Kwarg.Len() > 0 {
		keywords := r.Kwarg.Clone()
		keywords.Set("__kwarg__", true)
		p.Arg = append(p.Arg, keywords)
	}
	if r.Target.Delimiter != "" {
		p.Options.Set("delimiter", r.Target.Delimiter)
	}
	if r.Metadata != nil {
		p.Options.Set("metadata", r.Metadata)
	}
	return p
}

// announcement is the event by which the master announces the request's runner or wheel job.
func (r Request) announcement(jid, user string) link.Event {
	arg := append([]any{}, r.Arg...)
	// The last map in fun_args is read as the keywords, so a positional one must not be last.
	if _, endsInMap := last(arg).(*value.Map); endsInMap || r.Kwarg.Len() > 0 {
		arg = append(arg, r.Kwarg.Clone())
	}
	data := value.NewMap("fun", string(r.Kind)+"."+r.call().Fun, "jid", jid, "user", user, "fun_args", arg)
	if r.Kind == api.KindWheel {
		data.Set("tag", masterTag(r.Kind, jid))
	}
	return link.Event{Tag: masterTag(r.Kind, jid) + "/new", Data: data}
}

// masterTag starts the tags of a runner's or wheel job's events.
func masterTag(kind api.JobKind, jid string) string {
	if kind == api.KindRunner {
		return "salt/run/" + jid
	}
	return "salt/wheel/" + jid
}

func last(list []any) any {
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}
