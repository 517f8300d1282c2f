package normalize

import (
	"cmp"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Summary gives a job as jobs.list_jobs does on local_cache, placeholders included.
// A runner or wheel job needs its MasterID. The zero time gives no EndTime.
func (l Load) Summary(ended time.Time) *value.Map {
	m := l.formatted()
	m.Append("StartTime", StartTime(l.JID))
	if !ended.IsZero() {
		m.Append("EndTime", FormatJobTime(ended))
	}
	return m
}

// Detail gives a job as jobs.print_job does on local_cache. A record without a function is a job that the cache lacks.
func (r Record) Detail() *value.Map {
	m := value.NewMap("Error", "Cannot contact returner or no job with this jid")
	if r.Load.Fun != nil {
		m = r.Load.formatted()
	}
	if r.Load.Kind == api.KindLocal && len(r.Load.Minions) > 0 {
		m.Append("Minions", value.FromStrings(r.Load.Minions))
	}
	m.Append("StartTime", StartTime(r.Load.JID))
	results := value.NewMap()
	for _, ret := range r.Returns {
		switch {
		case ret.Lost:
		case r.Load.Kind == api.KindLocal:
			result := value.NewMap("return", ret.Value)
			result = withKnown(result, "retcode", ret.Retcode, "success", ret.Success, "out", ret.Out)
			results.Append(ret.Minion, result)
		default:
			results.Append(r.Load.MasterID, value.NewMap("return", r.Load.envelope(ret)))
		}
	}
	m.Append("Result", results)
	if !r.EndedAt.IsZero() {
		m.Append("EndTime", FormatJobTime(r.EndedAt))
	}
	return m
}

// StartTime gives a jid's time as the jobs runner writes it, or "" for a jid that a caller made up.
func StartTime(jid string) string {
	if started, ok := JIDTime(jid); ok {
		return FormatJobTime(started)
	}
	return ""
}

func (l Load) formatted() *value.Map {
	if l.Kind != api.KindLocal {
		return value.NewMap("Function", l.storedFunction(), "Arguments", []any{},
			"Target", l.MasterID, "Target-type", noTgtType, "User", cmp.Or(l.User, unknownUser))
	}
	m := value.NewMap("Function", l.storedFunction(), "Arguments", append([]any{}, l.Arg...),
		"Target", firstOf(l.Tgt, noTarget), "Target-type", cmp.Or(l.TgtType, noTgtType), "User", cmp.Or(l.User, noUser))
	return withKnown(m, "Metadata", knownMap(l.Metadata))
}

func (l Load) storedFunction() any {
	switch {
	case l.Multi:
		return value.FromStrings(l.Fun)
	case l.Kind == api.KindLocal:
		return cmp.Or(l.function(), noFunction)
	default:
		return string(l.Kind) + "." + l.function()
	}
}

// envelope wraps the result of a runner or wheel job as Salt stores it.
func (l Load) envelope(ret Return) *value.Map {
	m := value.NewMap("fun", l.storedFunction(), "jid", l.JID, "user", cmp.Or(l.User, unknownUser))
	if l.Arg != nil {
		m.Append("fun_args", l.Arg)
	}
	if !l.AnnouncedAt.IsZero() {
		m.Append("_stamp", l.AnnouncedAt.Format(value.StampLayout))
	}
	m.Append("return", ret.Value)
	return withKnown(m, "success", ret.Success, "retcode", ret.Retcode)
}

// withKnown adds alternating names and values to a map, leaving out those that are nil or "".
func withKnown(m *value.Map, pairs ...any) *value.Map {
	for i := 0; i < len(pairs); i += 2 {
		if v := pairs[i+1]; v != nil && v != "" {
			m.Append(pairs[i], v)
		}
	}
	return m
}
