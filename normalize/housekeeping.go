package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/api"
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
