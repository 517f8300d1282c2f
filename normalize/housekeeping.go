package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// Salt has no call that reads several jobs, so saltgate has the master's Jinja sandbox run these templates.
// They give no secret: get_jid and get_jids never include a load's login.
const (
	// ReturnsTemplate gives a list, whose items Salt does not trim, with a pair for each of "jids": its get_jid, and on
	// local_cache its lists of expected minions. The list ends before the job that would take it past 512 KiB.
	ReturnsTemplate = `{% macro minions(jid) %}{% set sum = salt["hashutil.digest"](jid, opts["hash_type"]) %}` +
		`{% set dir = [opts["cachedir"], "jobs", sum[:2], sum[2:], ""] | join("/") %}` +
		`{% for name in salt["file.readdir"](dir) if name.startswith(".minions.") %}{{ "" if loop.first else "," }}` +
		`{{ salt["slsutil.deserialize"]("msgpack", salt["file.read"](dir ~ name, binary=True)) | json }}` +
		`{% endfor %}{% endmacro %}` +
		`{% set room = namespace(left=524288) %}[{% for jid in jids %}{% if room.left > 0 %}` +
		`{% set pair %}[{{ salt["ret.get_jid"](returner, jid) | json(False) }}, ` +
		`[{{ minions(jid) if returner == "local_cache" else "" }}]]{% endset %}` +
		`{% set room.left = room.left - pair | length %}` +
		`{% if room.left > 0 %}{{ "" if loop.first else "," }}{{ pair }}{% endif %}{% endif %}{% endfor %}]`
	// JIDsTemplate gives the ids of get_jids as the keys of a map, because Salt trims a long list whole.
	JIDsTemplate = `{ {% for jid in salt["ret.get_jids"](returner) %}` +
		`{{ jid | string | json }}: null{{ "" if loop.last else "," }}{% endfor %} }`
)

// VersionFunction is what saltgate has the runner salt.cmd call, to learn the master's release.
const VersionFunction = "test.version"

// LoadsBank is the bank of the master's cache in which salt_cache has a key for each job.
const LoadsBank = "jobs/loads"

// InspectionMark is a key in the metadata of a job that saltgate sends for a user, to show them one of inspections.
const InspectionMark = "saltgate_inspection"

var inspections = []string{"schedule.list", "beacons.list", "saltutil.running"}

// Housekeeping reports whether the job only looks at other jobs, asks for the master's release or settings,
// or is an inspection.
func (l Load) Housekeeping() bool {
	fun := l.function()
	if l.Kind != api.KindRunner {
		return fun == "saltutil.find_job" || l.Metadata.Has(InspectionMark) && slices.Contains(inspections, fun)
	}
	if fun != "salt.cmd" {
		return strings.HasPrefix(fun, "jobs.") || fun == "cache.list" && l.argument("bank", 0) == LoadsBank
	}
	inner, _ := l.argument("fun", 0).(string)
	template := l.argument("string", -1)
	return strings.HasPrefix(inner, "ret.get_") || inner == VersionFunction ||
		inner == "slsutil.renderer" && slices.Contains([]any{ReturnsTemplate, JIDsTemplate, SettingsTemplate}, template)
}

// ShowsOtherJobs reports whether the job's result may hold the arguments of other jobs, and so their inline pillar.
func (l Load) ShowsOtherJobs() bool {
	return l.Housekeeping() || slices.ContainsFunc(l.Fun, func(fun string) bool {
		return fun == "saltutil.find_job" || fun == "saltutil.running" || fun == "saltutil.is_running" ||
			fun == "saltutil.find_cached_job"
	})
}
