package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// Salt has no call that reads several jobs, so saltgate has the master's Jinja sandbox run these templates.
// They give no secret: get_jid and get_jids never include a load's login.
const (
	// ReturnsTemplate gives get_jid of each of "jids" in a list, whose items Salt does not trim.
	ReturnsTemplate = `[{% for jid in jids %}{{ salt["ret.get_jid"](returner, jid) | json(False) }}{{ "" if loop.last else "," }}{% endfor %}]`
	// JIDsTemplate gives the ids of get_jids as the keys of a map, because Salt trims a long list whole.
	JIDsTemplate = `{ {% for jid in salt["ret.get_jids"](returner) %}{{ jid | string | json }}: null{{ "" if loop.last else "," }}{% endfor %} }`
)

// PrivateMark is a keyword argument by which a call of saltgate's own asks that its result be masked in
// events and in the history. The function must take further keywords.
const PrivateMark = "saltgate_private"

// ClaimsPrivacy reports whether a call's arguments hold PrivateMark in any form that Salt may read as a keyword.
// It looks at every depth, as a function such as schedule.add passes arguments on to another job.
func ClaimsPrivacy(arg []any, kwarg *value.Map) bool { return holdsMark(arg) || holdsMark(kwarg) }

func holdsMark(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, holdsMark)
	case *value.Map:
		return v.Has(PrivateMark) || slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return holdsMark(e.Value) })
	case string:
		if !strings.Contains(v, PrivateMark) && !strings.Contains(v, `\`) { // An escape in YAML can spell it.
			return false
		}
		name, text, isKeyword := saltarg.Keyword(v)
		if !isKeyword {
			text = v
		}
		read := saltarg.Value(text)
		_, stillText := read.(string)
		return name == PrivateMark || !stillText && holdsMark(read)
	}
	return false
}

// Housekeeping reports whether the job only looks at other jobs.
func (l Load) Housekeeping() bool {
	fun := l.function()
	if l.Kind != api.KindRunner {
		return fun == "saltutil.find_job"
	}
	if fun != "salt.cmd" {
		return strings.HasPrefix(fun, "jobs.")
	}
	inner, _ := l.argument("fun", 0).(string)
	template := l.argument("string", -1)
	return strings.HasPrefix(inner, "ret.get_") || inner == "slsutil.renderer" && (template == ReturnsTemplate || template == JIDsTemplate)
}

// ShowsOtherJobs reports whether the job's result may hold the arguments of other jobs, and so their inline pillar.
func (l Load) ShowsOtherJobs() bool {
	return l.Housekeeping() || slices.ContainsFunc(l.Fun, func(fun string) bool {
		return fun == "saltutil.find_job" || fun == "saltutil.running" || fun == "saltutil.is_running" || fun == "saltutil.find_cached_job"
	})
}
