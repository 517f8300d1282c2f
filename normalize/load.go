package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// unknownUser is what Salt calls the user of a runner or wheel job when it has no name.
const unknownUser = "UNKNOWN"

// ParseLoad reads a job for minions from its load, its "new" event or one of its returns.
// It copies named fields only, because a load also holds the master's key and the caller's login.
func ParseLoad(jid string, m *value.Map) Load {
	l := Load{
		JID: jid, Kind: api.KindLocal, User: m.Text("user"), Schedule: m.Text("schedule"),
		Minions:   union(value.Strings(m.Get("Minions")), nil),
		Published: !m.Has("return") && m.Get("cmd") != "_return",
	}
	if l.Published {
		l.Minions = union(l.Minions, value.Strings(m.Get("minions")))
		l.Missing = value.Strings(m.Get("missing"))
		l.Origin = publisher(m.Map("kwargs"))
		l.NoCache = value.Truthy(m.Map("kwargs").Get("nocache"))
	}
	l.setCall(m.Get("fun"), first(m, "arg", "fun_args"))
	l.setTarget(m)
	if metadata, ok := Scrub(firstOf(m.Get("metadata"), m.Map("kwargs").Get("metadata"))).(*value.Map); ok {
		l.Metadata = metadata
	}
	// Only salt-call and the scheduler return a job that nobody published. The master then writes
	// the minion's id as the target.
	if id := m.Text("id"); !l.Published && id != "" && (l.Tgt == id || l.Schedule != "") {
		l.Tgt, l.TgtType = id, "glob"
		l.Minions = []string{id}
	}
	return l
}

// masterLoad reads a runner or wheel job from the envelope that its events carry and that job caches store.
func masterLoad(jid string, envelope *value.Map) (Load, bool) {
	kind, fun, ok := masterFunction(envelope.Text("fun"))
	if !ok {
		return Load{}, false
	}
	l := Load{JID: jid, Kind: kind, Minions: []string{Master}, Published: true}
	if user := envelope.Text("user"); user != unknownUser {
		l.User = user
	}
	l.setCall(fun, envelope.Get("fun_args"))
	return l, true
}

// masterFunction takes apart a name such as runner.jobs.active.
func masterFunction(name string) (api.JobKind, string, bool) {
	prefix, fun, _ := strings.Cut(name, ".")
	kind := api.JobKind(prefix)
	return kind, fun, kind == api.KindRunner || kind == api.KindWheel
}

func (l *Load) setCall(fun, arg any) {
	if name, ok := fun.(string); ok && name != "" {
		l.Fun = []string{name}
	} else if names := value.Strings(fun); len(names) > 0 {
		l.Fun = names
		l.Multi = true
	}
	if list, ok := arg.([]any); ok {
		l.Arg = scrubCall(l.Fun, l.Multi, list)
		l.Masked = hasText(l.Arg, func(text string) bool { return strings.Contains(text, Mask) })
	}
}

func (l *Load) setTarget(m *value.Map) {
	switch tgt := m.Get("tgt").(type) {
	case nil, *value.Map:
		return
	case string, []any:
		l.Tgt = tgt
	default:
		l.Tgt = value.Str(tgt)
	}
	l.TgtType, _ = first(m, "tgt_type", "expr_form").(string)
}

// part gives the job as if it had only its function number i.
func (l Load) part(i int) Load {
	if !l.Multi {
		return l
	}
	part := Load{Kind: l.Kind, Fun: l.Fun[i : i+1], User: l.User}
	if i < len(l.Arg) {
		part.Arg, _ = l.Arg[i].([]any)
	}
	return part
}

// function is the name of the job's one function, or "" if it has several or is unknown.
func (l Load) function() string {
	if l.Multi || len(l.Fun) != 1 {
		return ""
	}
	return l.Fun[0]
}

// first gives the value of the first of these keys that has one.
func first(m *value.Map, keys ...string) any {
	for _, key := range keys {
		if v := m.Get(key); v != nil {
			return v
		}
	}
	return nil
}

func firstOf(a, b any) any {
	if a != nil {
		return a
	}
	return b
}
