package normalize

// SettingsTemplate has the master's Jinja sandbox give PrivatePrefix, and then the settings as JSON.
// It also masks the options of each eauth, which start with ^, and those of each module in master_tops.
const SettingsTemplate = PrivatePrefix + `{% set report = {} %}` +
	`{% for name in plain if name in opts %}{% do report.update({name: opts[name]}) %}{% endfor %}` +
	`{% for name in secret if opts.get(name) %}{% do report.update({name: mask}) %}{% endfor %}` +
	`{% set eauths = {} %}{% for eauth, entries in (opts.get("external_auth") or {}).items() %}` +
	`{% do eauths.update({eauth: {}}) %}{% for key in (entries if entries is mapping else []) %}` +
	`{% do eauths[eauth].update({key: mask if (key | string).startswith("^") else entries[key]}) %}` +
	`{% endfor %}{% endfor %}` +
	`{% set tops = {} %}{% for name in opts.get("master_tops") or [] %}{% do tops.update({name: mask}) %}{% endfor %}` +
	`{% set cherrypy = {"api_acl": (opts.get("rest_cherrypy") or {}).get("api_acl")} %}` +
	`{% do report.update({"external_auth": eauths, "master_tops": tops, "rest_cherrypy": cherrypy}) %}` +
	`{{ report | json(False) }}`
