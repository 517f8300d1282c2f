package normalize

import "github.com/saltgate/saltgate/normalize/value"

// SignaturesTemplate gives what the function "lister", such as sys.argspec, gives for "pattern", but with each default
// value as Python prints it. Some defaults are bytes, and an event with bytes ends every stream of a salt-api.
const SignaturesTemplate = `{ {% for name, spec in salt[lister](pattern).items() %}{{ name | json }}: { ` +
	`{% for key in ["args", "varargs", "kwargs"] %}"{{ key }}": {{ spec[key] | json }}, {% endfor %}` +
	`"defaults": [{% for default in spec["defaults"] or [] %}` +
	`{{ ("%r" % (default,)) | json }}{{ "" if loop.last else "," }}{% endfor %}]` +
	`}{{ "" if loop.last else "," }}{% endfor %} }`

// SignatureKeywords gives the keywords with which slsutil.renderer renders SignaturesTemplate.
func SignatureKeywords(lister, pattern string) *value.Map {
	return value.NewMap(
		"string", SignaturesTemplate, "default_renderer", "jinja|json", "lister", lister, "pattern", pattern,
	)
}
